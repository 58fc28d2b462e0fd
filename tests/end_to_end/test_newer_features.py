"""What later releases of Hermes added. Each scenario skips on a release that lacks its feature."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from tests.rigs import recordings
from tests.rigs.hermes import NO_TITLES, RealHermes, mentions, tool_call, wait_until
from tests.rigs.model_server import Step
from tests.rigs.served import assert_equals_served

pytestmark = pytest.mark.end_to_end
RELOAD_IN_MID_CALL = """
import pathlib, sys, threading, time
from hermes_cli.plugins import discover_plugins
from hermes_cli.plugins_activation import load_and_go_live
from hermes_state import SessionDB
from run_agent import AIAgent

base_url, requests = sys.argv[1:]
discover_plugins()
agent = AIAgent(base_url=base_url, api_key="mock-key", provider="custom", model="mock-model",
                platform="desktop", session_db=SessionDB(), quiet_mode=True)
turn = threading.Thread(target=agent.run_conversation, args=["hello"])
turn.start()
while turn.is_alive() and not pathlib.Path(requests).exists():
    time.sleep(0.05)
load_and_go_live("hermes-tray")
print("reloaded in mid-call:", turn.is_alive())
turn.join()
agent.run_conversation("hello again")
agent.close()
"""


@pytest.fixture
def hermes(tmp_path, version):
    with RealHermes(tmp_path, version=version, config=NO_TITLES) as hermes:
        yield hermes


@pytest.fixture
def needs(version):
    def skip_unless_mentioned(package, text):
        if not mentions(version, package, text):
            pytest.skip(f"this Hermes has no {text}")

    return skip_unless_mentioned


@pytest.fixture
def connected(hermes, request):
    """Connects for one scenario, which --record saves, and then holds the total to the mock's."""
    folder = request.config.getoption("--record")

    @contextlib.contextmanager
    def scenario(name):
        if folder:
            recordings.install_recorder(hermes)
        hermes.tray("connect")
        yield
        if folder:
            recordings.save(hermes, Path(folder, f"{name}.json"))
        assert_equals_served(hermes.tray("report", "--json")["total"], hermes.served)

    return scenario


def calls_by(hermes, key):
    return {
        row["key"]: row["calls"] for row in hermes.tray("report", "--by", key, "--json")["rows"]
    }


def has_booked(hermes, task):
    with contextlib.closing(sqlite3.connect(hermes.home / "state.db")) as db:
        return db.execute("SELECT 1 FROM session_model_usage WHERE task = ?", [task]).fetchall()


def test_each_member_of_a_mixture_is_a_call_of_its_own(hermes, needs, connected):
    needs("agent", "reference_models")
    needs("agent", "post_auxiliary_call")
    first, second, aggregator = (
        {"provider": "custom:mock", "model": model} for model in ("first", "second", "mock-model")
    )
    preset = {"enabled": True, "reference_models": [first, second], "aggregator": aggregator}
    hermes.configure(
        providers={"mock": {"base_url": hermes.base_url, "api_key": "mock-key"}},
        moa={"presets": {"default": preset}},
        model={"provider": "moa", "default": "default", "context_length": 200_000},
    )
    # The members answer apart, because Hermes drops one of two hooks that fire at once.
    hermes.server.steps = [Step(aux=True), Step(aux=True, first_chunk_delay=1)]
    with connected("mixture"):
        hermes.run("chat", "-Q", "-q", "hello")
    assert calls_by(hermes, "model") == {"first": 1, "second": 1, "mock-model": 1}


def test_a_side_question_counts_once_and_is_no_turn(hermes, needs, connected):
    needs("tui_gateway", "prompt.btw")
    with connected("side-question"), hermes.session("desktop") as session:
        session.say("hello")
        session.ask("prompt.btw", "btw.complete", text="what did I say?")
        wait_until(lambda: has_booked(hermes, "background_review"))
    assert len(hermes.served) == 2
    assert hermes.tray("status", "--json")["session"]["turns"] == 1


def test_a_voice_turn_counts_once_under_its_own_model(hermes, needs, connected):
    needs("tui_gateway", "voice_turn")
    voice = {"provider": "custom", "model": "quick", "base_url": hermes.base_url, "api_key": "key"}
    hermes.configure(auxiliary=NO_TITLES["auxiliary"] | {"voice_chat": voice})
    with connected("voice"), hermes.session("desktop") as session:
        session.say("typed")
        session.say("spoken", voice_turn=True)
    assert calls_by(hermes, "model") == {"mock-model": 1, "quick": 1}


def test_the_tools_of_a_review_are_not_the_users(hermes, connected):
    note = {"action": "add", "target": "memory", "content": "Likes tea."}
    hermes.server.steps = [tool_call("memory", "Review the conversation", **note)]
    hermes.configure(memory={"nudge_interval": 1})
    with connected("review"), hermes.session("desktop") as session:
        session.say("hello")
        wait_until(lambda: len(hermes.served) == 3, 90)
        session.say("hello again")
        wait_until(lambda: len(hermes.served) == 5, 90)
    assert calls_by(hermes, "purpose") == {"main": 2, "background_review": 3}
    assert hermes.tray("status", "--json")["session"]["tools"] == []


def test_a_call_that_outlasts_a_reload_of_the_plugins_counts_once(hermes, needs, connected):
    needs("hermes_cli", "def load_and_go_live")
    hermes.server.steps = [Step(first_chunk_delay=15)]
    with connected("reload"):
        script = ("-c", RELOAD_IN_MID_CALL, hermes.base_url, hermes.folder / "bodies")
        done = hermes.run(*script, program=hermes.program.with_name("python"))
        assert "reloaded in mid-call: True" in done.stdout, done.stderr
    assert len(hermes.served) == 2


def test_a_bridge_in_a_plugin_host_sees_each_call_once(hermes, needs, connected):
    needs("hermes_cli", "plugins.isolation")
    hermes.server.steps = [tool_call("terminal", command="echo hi")]
    hermes.configure(plugins={"isolation": "host"})
    with connected("host"):
        assert hermes.run("chat", "-Q", "-q", "hello").returncode == 0
    session = hermes.tray("status", "--json")["session"]
    assert (session["calls"], session["imported_calls"]) == (2, 0)


def test_a_turn_with_a_tool_and_a_title_is_seen_whole(hermes, needs, connected):
    needs("agent", "post_auxiliary_call")
    hermes.server.steps = [tool_call("terminal", command="echo hi")]
    hermes.configure(auxiliary={})
    with connected("tool-and-title"), hermes.session("desktop") as session:
        session.say("hello")
        wait_until(lambda: has_booked(hermes, "title_generation"))
    assert calls_by(hermes, "purpose") == {"main": 2, "title_generation": 1}
    assert hermes.tray("report", "--json")["total"]["imported_calls"] == 0


def test_a_title_that_the_exit_cuts_off_makes_the_total_a_lower_bound(hermes, needs):
    needs("agent", "post_auxiliary_call")
    hermes.server.steps = [Step(aux=True, first_chunk_delay=60)]
    hermes.configure(auxiliary={})
    hermes.tray("connect")
    hermes.run("-z", "hello")
    total = hermes.tray("report", "--json")["total"]
    assert (total["calls"], total["at_least"]) == (len(hermes.bodies), len(hermes.bodies) > 1)


def test_the_summary_at_the_step_limit_is_a_call(hermes):
    hermes.server.steps = [tool_call("terminal", command=f"echo {n}") for n in range(2)]
    hermes.configure(agent={"max_turns": 2})
    hermes.tray("connect")
    hermes.run("chat", "-Q", "-q", "hello")
    total = hermes.tray("report", "--json")["total"]
    assert total["calls"] == len(hermes.served) == 3
    served_output = sum(request["usage"]["output"] for request in hermes.served)
    assert total["at_least"] == (total["output_tokens"] < served_output)


def test_hermes_own_check_accepts_the_bridge(hermes, needs):
    needs("hermes_cli", "def validate_plugin_dir")
    hermes.tray("connect")
    done = hermes.run("plugins", "validate", hermes.home / "plugins/hermes-tray", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["ok"]
