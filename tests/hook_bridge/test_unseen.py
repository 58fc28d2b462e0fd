"""A call that Hermes counts nowhere makes the total "at least"."""

import logging
import threading
from types import SimpleNamespace

import pytest

from tests.rigs.fake_hermes import answer

LIMIT = {"role": "user", "content": "You've reached the maximum number of tool-calling iterations."}
REPLY = {"role": "assistant", "content": "Done."}


def summary(tray):
    total = tray.total()
    return total["calls"], total["cost_usd"], total["at_least"]


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([LIMIT, REPLY], (2, 0.0088, True)),
        ([LIMIT, REPLY, {"role": "user", "content": "Go on."}, REPLY], (1, 0.0088, False)),
    ],
)
def test_the_summary_at_the_step_limit(hermes, tray, history, expected):
    hermes.call()
    hermes.fire("post_llm_call", conversation_history=history)
    assert summary(tray) == expected


@pytest.mark.parametrize(
    ("kind", "chunks", "calls"), [("drop", 3, 2), ("drop", 0, 1), ("exhausted", 3, 1)]
)
def test_a_stream_that_broke_and_was_sent_again(hermes, tray, caplog, kind, chunks, calls):
    def log_retry(agent, diag):
        logging.getLogger("agent.stream_diag").warning("Stream %s on attempt %s", kind, 2)

    def stream():
        agent = SimpleNamespace(api_mode="", _current_api_request_id="r1")
        log_retry(agent, {"chunks": chunks})
        return answer()

    hermes.fire("pre_llm_call")
    hermes.attempt(stream)
    assert summary(tray) == (calls, 0.0088, calls == 2)
    assert caplog.messages == [f"Stream {kind} on attempt 2"]


@pytest.mark.parametrize(("titled", "calls"), [("s1", 2), ("another", 1)])
def test_a_title_thread_that_outlasts_its_session(hermes, tray, titled, calls):
    done = threading.Event()
    threading.Thread(target=lambda _: done.wait(), args=(titled,), name="auto-title").start()
    try:
        hermes.call()
        hermes.fire("on_session_finalize")
    finally:
        done.set()
    assert summary(tray) == (calls, 0.0088, calls == 2)


def test_a_title_that_ends_after_its_session_gets_its_usage(newer, tray):
    newer.side_call("title_generation", hooks=("pre",))
    newer.fire("on_session_finalize")
    assert (tray.total()["calls"], tray.total()["at_least"]) == (1, True)
    newer.side_call("title_generation", hooks=("post",))
    assert summary(tray) == (1, 0.0088, False)
