import io
import json
import sys
import threading
from types import SimpleNamespace

import pytest

from hook_bridge.commands import ANSWER
from tests.rigs.fake_hermes import journal_records


class RefusalError(Exception):
    def __init__(self, status_code, text=""):
        super().__init__(text)
        self.status_code = status_code


def reply(usage):
    choice = SimpleNamespace(finish_reason="stop", message=SimpleNamespace(content="Yes."))
    return SimpleNamespace(choices=[choice], usage=usage and SimpleNamespace(**usage))


USAGE = {"prompt_tokens": 900, "completion_tokens": 50, "total_tokens": 950}


class Client:
    base_url, max_retries = "https://llm.example.com/v1/", 2

    def __init__(self):
        self.chat = SimpleNamespace(completions=self)
        self.outcomes, self.sent = [], []

    def create(self, **sent):
        self.sent.append(sent)
        outcome = self.outcomes.pop(0)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome() if callable(outcome) else outcome


@pytest.fixture
def client(monkeypatch):
    client = Client()
    auxiliary = SimpleNamespace(
        get_text_auxiliary_client=lambda: (client, "house"),
        auxiliary_max_tokens_param=lambda most: {"max_tokens": most},
        get_auxiliary_extra_body=dict,
    )
    pricing = SimpleNamespace(
        normalize_usage=lambda usage, api_mode: SimpleNamespace(
            input_tokens=usage.prompt_tokens, output_tokens=usage.completion_tokens
        )
    )
    monkeypatch.setitem(sys.modules, "agent.auxiliary_client", auxiliary)
    monkeypatch.setitem(sys.modules, "agent.usage_pricing", pricing)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "5")
    return client


@pytest.fixture
def ask(hermes, client, monkeypatch, capsys):
    def ask(*outcomes, **limits):
        client.outcomes = list(outcomes)
        request = {"messages": [], "max_tokens": 700, "timeout": 30, "provider": "custom", **limits}
        monkeypatch.setattr(sys, "stdin", io.StringIO(json.dumps(request)))
        hermes.command(SimpleNamespace(request="ask"))
        return json.loads(capsys.readouterr().out.split(ANSWER)[1])

    return ask


def outcomes(tray):
    return [call["outcome"] for call in journal_records(tray.home, "call")]


def test_a_question_is_one_limited_request_and_is_booked(ask, client, tray):
    assert ask(reply(USAGE)) == {"text": "Yes.", "tokens": 950}
    assert ([sent["max_tokens"] for sent in client.sent], client.max_retries) == ([700], 0)
    used = tray("suggestions")["analysis_this_month"]
    assert (used["calls"], used["input_tokens"], used["output_tokens"]) == (1, 900, 50)


def test_reasoning_that_only_the_total_holds_counts_toward_the_cap(ask):
    assert ask(reply({**USAGE, "total_tokens": 5000}))["tokens"] == 5000


def test_an_answer_that_never_ends_is_given_up_and_booked_without_usage(ask, client, tray):
    released = threading.Event()
    assert ask(released.wait, timeout=0.01) == {"error": "TimeoutError"}
    released.set()
    assert outcomes(tray) == ["interrupted"]
    assert tray("report", "--range", "all")["total"]["calls_without_usage"] == 1


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (RefusalError(429), "error"),
        (RefusalError(400), "error"),
        (RefusalError(504), "interrupted"),
        (ConnectionResetError(), "interrupted"),
    ],
)
def test_a_failure_is_not_sent_again_and_is_free_only_if_refused(ask, client, tray, error, outcome):
    assert "error" in ask(error, reply(USAGE))
    assert (len(client.sent), outcomes(tray)) == (1, [outcome])


def test_a_limit_refused_by_name_is_sent_under_the_other_name(ask, client, tray):
    ask(RefusalError(400, "Use 'max_completion_tokens' instead."), reply(USAGE))
    assert (client.sent[1]["max_completion_tokens"], outcomes(tray)) == (700, ["error", "ok"])


def test_nothing_is_sent_when_no_time_is_left_to_book_it(ask, client, tray):
    assert ask(reply(USAGE), deadline=1) == {"error": "TimeoutError"}
    assert (client.sent, outcomes(tray)) == ([], [])
