"""A model that would loop for ever, against the real Hermes, and each way of stopping it."""

import contextlib
import json
import subprocess
import sys

import pytest

from tests.rigs.fake_hermes import journal_records
from tests.rigs.hermes import NO_TITLES, RealHermes, tool_call, wait_until
from tests.rigs.model_server import Step
from tests.rigs.served import assert_equals_served

pytestmark = pytest.mark.end_to_end
STOPPED = "Hermes Tray stopped this turn"
# Each call of the loop has 10,000 prompt tokens and a few of output: the third passes this.
THREE_CALLS = ("25000", "--tokens", "--stop")
# The mock charges $0.0111 for its first call, $0.0222 for its second, and so on.
THREE_CHARGES = ("0.05", "--stop")
FALL_BACK = {"provider": "custom", "model": "spare-model", "api_key": "mock-key"}
ONE_TURN_EACH = """
import json, sys
from hermes_cli.plugins import discover_plugins
from run_agent import AIAgent
discover_plugins()
for route in json.loads(sys.argv[2]):
    agent = AIAgent(base_url=sys.argv[1], api_key="mock-key", quiet_mode=True, **route)
    done = agent.run_conversation("hello")
    print(agent.api_mode, done["completed"], done["api_calls"], done["final_response"])
"""


def loop(match="", first=()):
    steps = [*first, *(tool_call("terminal", match, command=f"echo {n}") for n in range(12))]
    for step in steps:
        step.prompt_tokens, step.first_chunk_delay, step.chunk_delay = 10_000, 0, 0
    return steps


@contextlib.contextmanager
def connected(tmp_path, version, steps, *, collecting, config=None, **options):
    config = NO_TITLES | (config or {})
    with RealHermes(tmp_path, steps, version=version, config=config, **options) as hermes:
        hermes.configure(fallback_providers=[FALL_BACK | {"base_url": hermes.base_url}])
        hermes.tray("connect")
        if not collecting:
            yield hermes
            return
        command = (sys.executable, "-m", "tray_app", "collect")
        with hermes.start(*command, stderr=subprocess.DEVNULL) as collector:
            try:
                wait_until((hermes.home / "plugin-data/hermes-tray/endpoint").exists)
                yield hermes
            finally:
                collector.terminate()


def stop_during_call(hermes, number):
    """The user stops the first session while the mock is answering that request."""
    take_step = hermes.server.take_step

    def stopping(body):
        taken, step = take_step(body)
        if taken == number:
            hermes.tray("stop", journal_records(hermes.home, "turn_start")[0]["session"])
        return taken, step

    hermes.server.take_step = stopping


def assert_stopped_after(hermes, calls):
    assert len(hermes.bodies) == calls
    total = hermes.tray("report", "--json")["total"]
    assert_equals_served(total, hermes.served)
    assert (total["calls"], total["imported_calls"], total["calls_without_usage"]) == (calls, 0, 0)


def said(session, text, **params):
    """What the desktop app shows of a turn."""
    event = session.ask("prompt.submit", "message.complete", text=text, **params)
    return event["params"]["payload"]["text"]


def test_a_daily_limit_stops_the_command_line(tmp_path, version):
    with connected(tmp_path, version, loop(), collecting=False) as hermes:
        hermes.tray("budget", "set", "day", *THREE_CHARGES)
        assert STOPPED in hermes.run("chat", "-q", "hello").stdout
    assert_stopped_after(hermes, 3)


def test_a_projects_limit_stops_the_anthropic_api(tmp_path, version):
    with connected(tmp_path, version, loop(), collecting=True, anthropic=True) as hermes:
        hermes.tray("budget", "set", "week", *THREE_CALLS, "--project", tmp_path / "project")
        assert STOPPED in hermes.run("-z", "hello").stdout
    assert_stopped_after(hermes, 3)


def test_stop_ends_a_desktop_turn_and_its_review_until_resume(tmp_path, version):
    reviews = {"memory": {"nudge_interval": 1}}
    with connected(tmp_path, version, loop(), collecting=True, config=reviews) as hermes:
        stop_during_call(hermes, 2)
        with hermes.session("desktop") as session:
            assert STOPPED in said(session, "hello")
            assert STOPPED in said(session, "hello again")
            log = hermes.home / "logs/agent.log"
            wait_until(lambda: log.read_text("utf-8").count("Turn ended") >= 3)
            assert_stopped_after(hermes, 2)
            hermes.server.steps = [Step(text="Going on.", match="go on")]
            hermes.tray("resume")
            assert not (hermes.home / "plugin-data/hermes-tray/brake").exists()
            assert said(session, "go on") == "Going on."


def test_a_projects_limit_stops_the_desktop_and_its_next_session(tmp_path, version):
    (project := tmp_path / "elsewhere").mkdir()
    with connected(tmp_path, version, loop(), collecting=False) as hermes:
        hermes.tray("budget", "set", "day", *THREE_CALLS, "--project", project)
        with hermes.session("desktop", cwd=str(project)) as session:
            assert STOPPED in said(session, "hello")
            created = session.ask("session.create", source="desktop", cwd=str(project))
            assert STOPPED in said(session, "hello", session_id=created["result"]["session_id"])
    assert_stopped_after(hermes, 3)


def test_a_providers_limit_stops_the_gateway(tmp_path, version):
    with connected(tmp_path, version, loop(), collecting=False) as hermes:
        hermes.tray("budget", "set", "month", *THREE_CALLS, "--provider", "custom")
        chunks = hermes.gateway(stream=True).splitlines()
    deltas = [json.loads(line[6:]) for line in chunks if '"choices"' in line]
    shown = "".join(one["choices"][0]["delta"].get("content") or "" for one in deltas)
    assert shown.count(STOPPED) == 1
    assert_stopped_after(hermes, 3)


def test_a_models_limit_stops_cron(tmp_path, version):
    with connected(tmp_path, version, loop(), collecting=True) as hermes:
        hermes.tray("budget", "set", "day", *THREE_CHARGES, "--model", "mock-model")
        hermes.cron()
    assert any(STOPPED in file.read_text("utf-8") for file in hermes.home.glob("cron/output/*/*"))
    assert_stopped_after(hermes, 3)


@pytest.mark.parametrize("by", ["a session's limit", "stop"])
def test_a_subagent_is_stopped_with_its_conversation(tmp_path, version, by):
    steps = loop("be the child", [tool_call("delegate_task", "hello", goal="be the child")])
    with connected(tmp_path, version, steps, collecting=False) as hermes:
        if by == "stop":
            stop_during_call(hermes, 3)
        else:
            hermes.tray("budget", "set", "session", *THREE_CALLS)
        assert STOPPED in hermes.run("-z", "hello").stdout
    assert_stopped_after(hermes, 3)


def test_the_other_apis_take_the_answer_as_final(tmp_path, version):
    routes = [
        {"api_mode": "codex_responses", "provider": "custom", "model": "gpt-5"},
        {"api_mode": "bedrock_converse", "provider": "custom", "model": "amazon.nova-pro-v1:0"},
        {"api_mode": "chat_completions", "provider": "gemini", "model": "gemini-2.5-flash"},
    ]
    with connected(tmp_path, version, [], collecting=False) as hermes:
        hermes.tray("stop", "--all")
        python = hermes.program.with_name("python")
        done = hermes.run("-c", ONE_TURN_EACH, hermes.base_url, json.dumps(routes), program=python)
    for route in routes:
        assert f"{route['api_mode']} True 1 {STOPPED}" in done.stdout, done.stderr
    assert not (tmp_path / "bodies").exists()
    assert journal_records(hermes.home, "call") == []
