import pytest

from tests.rigs.conversations import BUILT_IN, SONNET, Conversation
from tests.rigs.sources import DAY, NOON

UNUSED = {**BUILT_IN, "mcp_jira_search": 40_000}


def category(document, name):
    return next(one for one in document["categories"] if one["id"] == name)


@pytest.fixture
def wasteful(tray):
    """Each call of the cli offers 10,000 tokens of a server that never runs."""
    (tray.home / "config.yaml").write_text("mcp_servers: {jira: {}}")
    journal = tray.journal()
    for n in range(4):
        Conversation(journal, f"s{n}", NOON - n * DAY, tools=UNUSED, **SONNET).calls(5)
    Conversation(journal, "lean", source="tui", **SONNET).calls(5)


def test_plan_and_local_use_shows_beside_paid_use(tray):
    journal = tray.journal()
    journal.call()
    journal.call(model="qwen", endpoint="localhost:11434")
    journal.call(model="gpt-5.4", provider="openai-codex", endpoint="chatgpt.com")
    assert (tray("tokens")["plan_tokens"], tray("tokens")["local_tokens"]) == (10_500, 10_500)
    assert "10.5k on plans, 10.5k local" in tray.run("tokens").out


def test_a_category_has_its_days_and_follows_the_filter(tray):
    journal = tray.journal()
    journal.call(at=NOON - 2 * DAY)
    journal.call((0, 0, 0, 1000, 0))
    journal.call(model="other")
    words = ("tokens", "--range", "7d", "--only", "model=house")
    assert category(tray(*words), "output")["by_day"] == [
        {"day": "2026-10-12", "tokens": 500, "cost_usd": 0.005},
        {"day": "2026-10-14", "tokens": 1000, "cost_usd": 0.01},
    ]
    # Output is a 21st of the first day, and all of the second.
    (output,) = (line for line in tray.run(*words).out.splitlines() if line.startswith("Output"))
    assert output.endswith(" ▁█")


def test_the_avoidable_share_is_of_the_scope(tray, wasteful):
    def judged(*words):
        document = tray("tokens", *words)
        return document["avoidable"], document["prompt_tokens"] + document["output_tokens"]

    week, used = judged("--range", "7d")
    assert week["tokens_pct"] == pytest.approx(100 * 20 * 10_000 / used, rel=0.02)
    today, used = judged()
    assert today["tokens_pct"] == pytest.approx(100 * 5 * 10_000 / used, rel=0.02)
    assert 0 < today["cost_pct"] < week["cost_pct"]
    assert judged("--only", "source=tui")[0]["tokens_pct"] == 0
    assert judged("--range", "all")[0] == week


def test_the_avoidable_share_is_unknown_for_days_that_no_suggestion_covers(tray, wasteful):
    Conversation(tray.journal(), "old", NOON - 20 * DAY, tools=UNUSED, **SONNET).calls(5)
    assert tray("tokens", "--range", "last-month")["avoidable"] is None


def test_the_avoidable_share_is_unknown_with_too_few_sessions(tray):
    Conversation(tray.journal(), "one", **SONNET).calls(5)
    assert tray("tokens")["avoidable"] is None
    assert "Avoidable: — too little to tell" in tray.run("tokens").out
