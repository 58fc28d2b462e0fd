import runpy
import sys
import time
from types import SimpleNamespace

import pytest

from tests.rigs.fake_hermes import answer, journal_records


@pytest.fixture
def agent(monkeypatch):
    class AIAgent:
        session_id, _current_api_request_id = "s1", "r1"

        def _stream_diag_capture_response(self, diag, response):
            return "opened"

        def _fire_stream_delta(self, text):
            return text.upper()

        _fire_reasoning_delta = _fire_tool_gen_started = _fire_stream_delta

    monkeypatch.setitem(sys.modules, "run_agent", SimpleNamespace(AIAgent=AIAgent))
    return AIAgent()


def choose_stream_timing(tray, hermes):
    (tray.home / "config.yaml").write_text("plugins: {enabled: [hermes-tray]}")
    tray("connect", "--stream-timing")
    runpy.run_path(str(tray.home / "plugins/hermes-tray-streams/__init__.py"))["register"](hermes)


def test_nothing_is_wrapped_unless_the_user_chose_it(hermes, agent):
    before = dict(vars(type(agent)))
    hermes.fire("pre_llm_call")
    assert dict(vars(type(agent))) == before


def test_the_first_token_is_timed_from_the_last_stream_and_results_pass_through(
    hermes, tray, agent
):
    def stream():
        agent._stream_diag_capture_response({"started_at": time.time() - 500}, None)
        agent._fire_stream_delta("dropped")
        assert (
            agent._stream_diag_capture_response({"started_at": time.time() - 60}, None) == "opened"
        )
        assert agent._fire_reasoning_delta("hi") == "HI"
        return answer()

    choose_stream_timing(tray, hermes)
    hermes.fire("pre_llm_call")
    hermes.attempt(stream)
    assert 60_000 <= tray("status")["session"]["ttft_ms"]["median"] < 120_000
    assert [call["outcome"] for call in journal_records(tray.home, "call")] == ["interrupted", "ok"]


def test_without_the_private_methods_it_stays_off_and_says_so(hermes, tray, agent):
    del type(agent)._fire_tool_gen_started
    choose_stream_timing(tray, hermes)
    hermes.fire("pre_llm_call")
    assert not hasattr(type(agent)._fire_stream_delta, "__wrapped__")
    assert "Stream timing is not available" in tray.run("doctor").out


def test_nothing_is_wrapped_where_hermes_tells_of_its_streams(newer, tray, agent):
    before = dict(vars(type(agent)))
    choose_stream_timing(tray, newer)
    for _turn in range(2):
        newer.fire("pre_llm_call")
        newer.call(hook={"first_chunk_at": None})
    assert dict(vars(type(agent))) == before


def test_a_reload_wraps_nothing_twice(hermes, tray, agent):
    for _load in range(2):
        hermes.load()
        choose_stream_timing(tray, hermes)
        hermes.fire("pre_llm_call")
    assert not hasattr(type(agent)._fire_stream_delta.__wrapped__, "__wrapped__")
