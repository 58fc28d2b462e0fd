import json

import pytest

from tray_app.domain.errors import TrayError
from tray_app.domain.resources import bundled
from tray_app.domain.suggestions.claims import Claim
from tray_app.domain.suggestions.suggestion import Origin
from tray_app.service.features.suggestions import ai
from tray_app.service.features.suggestions.aggregates import Aggregates

# A token for each byte of the instructions and of the question `"中"`, and 100 for framing.
QUESTION_TOKENS = len(bundled("assets", "prompts", "suggest.txt").read_text("utf-8").encode()) + 105
FACTS = Aggregates(totals={}, targets={"mcp:a": {"tokens": 1000, "cost_usd": 1}})
CLAIM = Claim("mcp:a", "Turn it off", "", 1000, 1, "", "")
FULL_MARKS = {
    "evidence": 3,
    "specific_plan": 2,
    "credible_saving": 2,
    "risk_stated": 2,
    "not_duplicate": 1,
}


class Model:
    """Stands for Hermes and the user's model."""

    def __init__(self):
        self.text, self.tokens, self.limits = "{}", 1000, []

    def __call__(self, _workspace, _verb, request, _timeout_s):
        self.limits.append(request["max_tokens"])
        return {"text": self.text, "tokens": self.tokens}


@pytest.fixture
def model(monkeypatch):
    model = Model()
    monkeypatch.setattr(ai, "ask_bridge", model)
    return model


def analyst_with_room(tray, answer_tokens):
    tray("config", "set", "ai.cap_tokens", QUESTION_TOKENS + answer_tokens)
    return ai.Analyst(tray.workspace())


def ask(analyst):
    return analyst.ask("suggest", "中", dict)


def test_one_cap_covers_all_questions_and_each_answer_gets_what_is_left(tray, model):
    analyst = analyst_with_room(tray, 4500)
    for _ in range(5):
        ask(analyst)
    with pytest.raises(TrayError, match=f"cap of {QUESTION_TOKENS + 4500:,} tokens"):
        ask(analyst)
    assert (model.limits, analyst.used_tokens) == ([4000, 3500, 2500, 1500, 500], 5000)


def test_nothing_is_sent_without_room_for_a_short_answer(tray, model):
    with pytest.raises(TrayError, match="cap"):
        ask(analyst_with_room(tray, 499))
    assert model.limits == []


@pytest.mark.parametrize("reported", [None, 0])
def test_an_answer_without_usage_counts_as_the_most_it_could_have_used(tray, model, reported):
    analyst, model.tokens = analyst_with_room(tray, 9000), reported
    ask(analyst)
    assert analyst.used_tokens == QUESTION_TOKENS + 4000


def test_words_around_the_answer_are_ignored(tray, model):
    model.text = 'Here:\n```json\n{"a": {"b": 1}}\n```'
    assert ask(ai.Analyst(tray.workspace())) == {"a": {"b": 1}}


@pytest.mark.parametrize("text", ["", "Sorry.", '{"scores": 3}', '{"scores": []}'])
def test_a_malformed_answer_is_an_error_and_still_counts(tray, model, text):
    analyst, model.text = ai.Analyst(tray.workspace()), text
    with pytest.raises(TrayError, match="not in the form"):
        analyst.judge([CLAIM], FACTS)
    assert analyst.used_tokens == 1000


@pytest.mark.parametrize(
    ("marks", "score", "is_shown"),
    [
        (dict.fromkeys(FULL_MARKS, 99), 10, True),
        ({"evidence": 3, "specific_plan": 2, "not_duplicate": 1, "risk_stated": -9}, 6, True),
        ({"evidence": 3, "credible_saving": 2, "risk_stated": 0.9, "charm": 9}, 5, False),
    ],
)
def test_each_mark_is_held_to_its_range_and_six_pass(tray, model, marks, score, is_shown):
    model.text = json.dumps({"scores": [marks]})
    (verdict,) = ai.Analyst(tray.workspace()).judge([CLAIM], FACTS)
    assert (verdict.score, verdict.is_shown) == (score, is_shown)


def test_full_marks_do_not_save_a_refuted_claim(tray, model):
    model.text = json.dumps({"scores": [FULL_MARKS]})
    inflated = CLAIM._replace(savings_usd_per_week=2)
    (verdict,) = ai.Analyst(tray.workspace()).judge([inflated], FACTS)
    assert (verdict.score, verdict.refuted, verdict.is_shown) == (10, "saving", False)


def test_with_no_claims_the_model_is_not_asked(tray, model):
    assert (ai.Analyst(tray.workspace()).judge([], FACTS), model.limits) == ([], [])


def test_an_answer_that_passes_the_cap_is_reported_even_if_it_is_the_last(tray, model):
    model.tokens = 60_000
    with pytest.raises(TrayError, match="used 60,000 tokens, over its cap of 50,000"):
        ask(ai.Analyst(tray.workspace()))


def test_a_command_that_the_installed_hermes_refuses_hides_the_claim(tray, model):
    model.text = json.dumps({"scores": [FULL_MARKS]})
    claim = CLAIM._replace(commands=("hermes config set tools.tool_search.enabled on",))
    refuted = [
        ai.Analyst(tray.workspace())
        .judge([claim], FACTS._replace(origins=[Origin("default", "cli", version)]))[0]
        .refuted
        for version in ("0.13.0", "0.19.0")
    ]
    assert refuted == ["plan", None]


def test_host_isolation_is_named_as_the_reason_that_hermes_cannot_be_asked(tray):
    (tray.home / "config.yaml").write_text("plugins: {enabled: [hermes-tray], isolation: host}")
    tray("connect")
    with pytest.raises(TrayError, match="isolation: host"):
        ask(ai.Analyst(tray.workspace()))
