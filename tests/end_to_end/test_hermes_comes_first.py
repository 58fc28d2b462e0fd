import json
import shutil
import socket
import sqlite3
import subprocess
import time

import pytest
from ruamel.yaml import YAML

from tests.rigs.disk import fill
from tests.rigs.fake_hermes import journal_records
from tests.rigs.hermes import (
    NO_TITLES,
    RealHermes,
    mentions,
    question,
    releases,
    times_streams,
    tool_call,
    wait_until,
)
from tests.rigs.model_server import Step

pytestmark = pytest.mark.end_to_end
MARKER = "zebra7marker"
STEPS_INSIDE = [
    *("recorder.Recorder.outlet", "turns.Turns.begin", "calls.Calls.start", "outlet.Outlet.notify"),
    *("prompt_sizes.PromptSizer.measure", "answers.copy_of", "journal.Journal._write"),
    *(
        "calls.Calls.finish",
        "calls.Attempt.duration_ms",
        "turns.failed",
        "brake.Brake.refusal",
        "features.context_limits",
        "waits.Waits.take_waited_ms",
    ),
]
LAUNCHER_COMMAND = """
import json, pathlib, sys
from hermes_cli import _launchers
source = pathlib.Path(_launchers.__file__).parents[1]
command = _launchers.runtime_command(source, module="tui_gateway.entry", python=sys.executable)
print(json.dumps(command))
"""
SABOTAGE = """
import functools, pathlib, sys
module, *path, name = {step!r}.split(".")
def broken(*_):
    pathlib.Path({witness!r}).touch()
    raise RuntimeError
setattr(functools.reduce(getattr, path, sys.modules[__name__ + "." + module]), name, broken)
"""


def test_hermes_sends_and_answers_the_same_whatever_happens_to_the_bridge(
    tmp_path, small_disk, version
):
    # On a busy machine, Hermes' probe of its Python times out and changes the prompt.
    config = {"agent": {"environment_probe": False}, **NO_TITLES}
    hermes = RealHermes(tmp_path, version=version, config=config)

    # A release that times its own streams tells the bridge of no token.
    steps = STEPS_INSIDE if times_streams(version) else [*STEPS_INSIDE, "streams._token_arrived"]

    def play():
        shutil.rmtree(tmp_path / "bodies", ignore_errors=True)
        hermes.server.steps, hermes.server._served = [tool_call("terminal", command="echo hi")], 0
        done = hermes.run("-z", "hello")
        return done.returncode, done.stdout, done.stderr, hermes.bodies

    with hermes:
        without = play()
        assert (without[0], len(without[3])) == (0, 2)
        hermes.tray("connect", "--stream-timing")
        assert play() == without
        entry, witness = hermes.home / "plugins/hermes-tray/__init__.py", tmp_path / "fault"
        source = entry.read_text()
        for step in steps:
            entry.write_text(source + SABOTAGE.format(step=step, witness=str(witness)))
            assert play() == without, step
            witness.unlink()
        entry.write_text(source)
        hermes.tray("report")
        fill(small_disk(hermes.home / "plugin-data"))
        assert play() == without
    # What the bridge missed comes from Hermes' own totals, and nothing comes twice.
    assert hermes.tray("report", "--json")["total"]["calls"] == 2 * (len(steps) + 3)


@pytest.mark.parametrize("version", releases("0.16.0", "0.19.0"))
def test_no_content_reaches_a_file_a_datagram_or_an_output(tmp_path, version):
    steps = [Step(status=500), tool_call("terminal", command=f"echo {MARKER}; exit 1")]
    steps += [
        tool_call(MARKER),
        tool_call("read_file", path=MARKER),
        tool_call("terminal", command=f"rm -rf ./{MARKER}"),
        question(version, MARKER),
        tool_call("memory", action="add", target="memory", content=MARKER),
    ]
    steps += [Step(text=MARKER, reasoning=MARKER), Step(text=MARKER, aux=True)]
    config = {"model": {"api_key": MARKER}, "approvals": {"mode": "manual"}}
    with (
        RealHermes(tmp_path, steps, version=version, config=config) as hermes,
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener,
    ):
        hermes.server.error_text = MARKER
        hermes.put("project/AGENTS.md", MARKER)
        hermes.tray("connect", "--stream-timing")
        listener.bind(("127.0.0.1", 0))
        hermes.put(".hermes/plugin-data/hermes-tray/endpoint", f"{listener.getsockname()[1]} token")
        with hermes.session() as backend:
            backend.say_and_answer(MARKER, answer=MARKER)
            time.sleep(3)  # The title is written in the background.
        listener.sendto(b"end", listener.getsockname())
        seen = list(iter(lambda: listener.recv(65_536), b"end"))
    assert len(seen) > 10
    # 0.16 has neither a hook nor a middleware that shows a question.
    waited_for = {wait["what"] for wait in journal_records(hermes.home, "wait")}
    assert waited_for == ({"approval"} if version == "0.16.0" else {"approval", "question"})
    session = hermes.tray("status", "--json")["session"]["session_id"]
    commands = (["status"], ["report"], ["sessions"], ["sessions", session], ["doctor"], ["speed"])
    # A title is shown to a person, and neither stored nor given to a program.
    assert MARKER in hermes.tray("sessions")
    seen += [str(hermes.tray(*words, "--json")).encode() for words in commands]
    hermes.tray("config", "set", "display.titles", "false")
    seen += [hermes.tray(*words).encode() for words in commands]
    ours = [*(tmp_path / "tray").rglob("*"), *(hermes.home / "plugin-data").rglob("*")]
    seen += [path.read_bytes() for path in ours if path.is_file()]
    assert MARKER.encode() not in b"".join(seen)
    titles = sqlite3.connect(hermes.home / "state.db").execute("SELECT title FROM sessions")
    assert titles.fetchall() == [(MARKER,)]


@pytest.mark.parametrize("version", releases("0.13.0", "0.16.0", "0.19.0"))
def test_connect_changes_only_the_plugins_section_and_disconnect_undoes_it(tmp_path, version):
    mine = "# my notes\nmodel:\n  default: x  # for now\n  api_key: ${KEY}\n"
    with RealHermes(tmp_path, version=version) as hermes:
        for folder in (".hermes", ".hermes/profiles/work"):
            hermes.put(f"{folder}/config.yaml", mine)
        hermes.put(".hermes/active_profile", "work")
        configs = list(hermes.home.rglob("config.yaml"))
        assert [p["bridge"] for p in hermes.tray("connect", "--json")["profiles"]] == [
            "connected"
        ] * 2
        for config in configs:
            assert config.read_text().startswith(mine + "plugins:\n")
            assert YAML(typ="safe").load(config.read_text()).keys() == {"model", "plugins"}
        (hermes.home / "plugins/hermes-tray/calls.py").write_text("")
        assert "out of date" in hermes.tray("doctor")
        hermes.tray("disconnect")
    assert [config.read_text() for config in configs] == [mine, mine]
    assert not list(hermes.home.rglob("plugins/hermes-tray*"))


@pytest.mark.parametrize("version", releases("0.13.0", "0.16.0", "0.19.0"))
def test_connect_enables_the_same_plugins_as_hermes_own_command(tmp_path, version):
    if mentions(version, "hermes_cli", "plugins_transaction"):
        pytest.skip("this Hermes' own command needs the network for its package manager")

    def enabled():
        return YAML(typ="safe").load(hermes.home / "config.yaml")["plugins"]["enabled"]

    with RealHermes(tmp_path, version=version) as hermes:
        hermes.put(".hermes/plugins/other/plugin.yaml", "name: other\n")
        hermes.put(".hermes/plugins/other/__init__.py", "def register(ctx): pass\n")
        before = (hermes.home / "config.yaml").read_text()
        hermes.tray("connect")
        ours = enabled()
        hermes.put(".hermes/config.yaml", before)
        hermes.run("plugins", "enable", "hermes-tray")
    assert ours == enabled() == ["hermes-tray"]


def test_connect_names_the_running_processes_that_need_a_restart(tmp_path, version):
    with (
        RealHermes(tmp_path, version=version) as hermes,
        hermes.start(hermes.program, "gateway", "run") as gateway,
    ):
        try:
            wait_until((hermes.home / "gateway.pid").exists, 90)
            restart = hermes.tray("connect", "--json")["restart"]
        finally:
            gateway.kill()
    assert restart == [{"pid": gateway.pid, "command": "gateway"}]
    assert hermes.tray("connect", "--json")["restart"] == []


def test_connect_names_a_backend_that_a_source_install_started(tmp_path, version):
    if not mentions(version, "hermes_cli", "def print_runtime_command"):
        pytest.skip("this Hermes has no launcher of its own")
    with RealHermes(tmp_path, version=version) as hermes:
        python = hermes.program.with_name("python")
        command = json.loads(hermes.run("-c", LAUNCHER_COMMAND, program=python).stdout)
        with hermes.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as backend:
            try:
                assert "gateway.ready" in backend.stdout.readline()
                time.sleep(2)  # Start times are compared to the second.
                restart = hermes.tray("connect", "--json")["restart"]
            finally:
                backend.kill()
    assert restart == [{"pid": backend.pid, "command": "tui"}]
