"""What an agent's row says, against a real backend and what that says of itself."""

import json
import socket
import time

import pytest

from tests.rigs.fake_hermes import journal_records
from tests.rigs.hermes import NO_TITLES, RealHermes, question, times_streams, tool_call, wait_until
from tests.rigs.model_server import Step

pytestmark = pytest.mark.end_to_end
CONFIG = {"approvals": {"mode": "manual"}, **NO_TITLES}


def agent_of(hermes):
    (agent,) = hermes.tray("status", "--json")["agents"]
    return agent


def test_each_wait_shows_once_and_is_not_tool_time(tmp_path, version):
    steps = [tool_call("terminal", command="rm -rf ./build; sleep 1"), question(version, "Which?")]
    shown = []

    def think():
        time.sleep(4)
        shown.append(agent_of(hermes)["waiting_for"])

    with RealHermes(tmp_path, steps, version=version, config=CONFIG) as hermes:
        hermes.tray("connect")
        with hermes.session() as backend:
            backend.say_and_answer("hello", answer="that one", think=think)
            assert agent_of(hermes)["state"] == "done"
    assert shown == ["approval", "question"]
    waits = [
        (w["what"], w.get("waited_ms", 0) > 4000) for w in journal_records(hermes.home, "wait")
    ]
    assert waits == [(what, is_over) for what in shown for is_over in (False, True)]
    tools = hermes.tray("status", "--json")["session"]["tools"]
    tool_ms = {tool["name"]: tool["duration_ms"] for tool in tools}
    assert 1000 <= tool_ms["terminal"] < 4000
    assert tool_ms["clarify"] < 1000
    results = [m["content"] for m in hermes.bodies[-1]["messages"] if m["role"] == "tool"]
    assert "that one" in results[1]
    sizes = [tool["result_bytes"] for tool in journal_records(hermes.home, "tool")]
    assert sizes == [len(result.encode()) for result in results]


def test_an_interrupted_turn_is_stopped(tmp_path, version):
    steps = [tool_call("terminal", command="touch began; sleep 60")]
    with RealHermes(tmp_path, steps, version=version, config=CONFIG) as hermes:
        hermes.tray("connect")
        with hermes.session() as backend:
            backend.ask("prompt.submit", text="hello")
            wait_until((tmp_path / "project" / "began").exists, 90)
            backend.ask("session.interrupt")
            wait_until(lambda: journal_records(hermes.home, "turn_end"))
            assert agent_of(hermes)["state"] == "stopped"
    assert [end["outcome"] for end in journal_records(hermes.home, "turn_end")] == ["interrupted"]


def test_context_agrees_with_the_status_bar_and_with_when_hermes_compresses(tmp_path, version):
    config = {"model": {"context_length": 150_000}, "compression": {"threshold": 0.8}, **NO_TITLES}
    steps = [tool_call("terminal", command="echo hi"), Step(prompt_tokens=43_210)]
    with RealHermes(tmp_path, steps, version=version, config=config) as hermes:
        hermes.tray("connect")
        with hermes.session() as backend:
            bar = backend.ask("prompt.submit", "message.complete", text="hello")["params"][
                "payload"
            ]
            context = agent_of(hermes)["context"]
    own = bar["usage"]["context_used"], bar["usage"]["context_max"]
    assert (context["tokens"], context["limit"]) == own == (43_210, 150_000)
    assert context["compress_at"] == 120_000
    assert [call["is_first"] for call in journal_records(hermes.home, "call")] == [True, False]


def test_the_first_answer_is_timed_from_its_first_token_and_has_a_live_rate(tmp_path, version):
    steps = [Step(text="word " * 40, first_chunk_delay=1, chunk_delay=0.05)]
    with (
        RealHermes(tmp_path, steps, version=version, config=CONFIG) as hermes,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener,
    ):
        hermes.tray("connect", "--stream-timing")
        listener.bind(("127.0.0.1", 0))
        hermes.put(".hermes/plugin-data/hermes-tray/endpoint", f"{listener.getsockname()[1]} token")
        hermes.backend(prompts=["hello"])
        listener.sendto(b"end", listener.getsockname())
        heard = [
            json.loads(one.split(b" ", 1)[1]) for one in iter(lambda: listener.recv(999), b"end")
        ]
    (timed,) = [record for record in journal_records(hermes.home) if "streaming_ms" in record]
    (served,) = hermes.served
    streaming_s = served["duration"] - served["first_token_s"]
    assert timed["streaming_ms"] == pytest.approx(1000 * streaming_s, rel=0.1)
    # A release that times its own streams shows no token to a plugin that merely watches.
    if not times_streams(version):
        last = [event for event in heard if event["kind"] == "stream"][-1]
        assert last["chars"] / last["seconds"] == pytest.approx(200 / streaming_s, rel=0.15)
