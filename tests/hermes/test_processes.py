import base64
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.rigs.hermes import wait_until
from tray_app.hermes.command_line import invocation_of
from tray_app.hermes.processes import has_exited, running_processes

PYTHON = ["/opt/tools/bin/python3", "-I", "-c"]
RUNTIME = "import os, sys, runpy; import hermes_bootstrap; runpy.run_module({!r}, alter_sys=True)"
LAUNCHER = (
    "import os, re, sys\nimport hermes_bootstrap\nif sys.argv[1:2] == ['--run-module']:\n"
    "    runpy.run_module(module)\nfrom hermes_cli.main import main\nsys.exit(main())\n"
)
ENCODED = f"import base64; exec(base64.b64decode('{base64.b64encode(LAUNCHER.encode()).decode()}'))"
RELAUNCH = "import sys, runpy; sys.argv = ['hermes', 'serve']; "


@pytest.mark.parametrize(
    ("words", "command"),
    [
        (["hermes"], "chat"),
        (["/venv/bin/python3.11", "/venv/bin/hermes", "-p", "cron", "gateway", "run"], "gateway"),
        ([r"C:\Tools\pythonw.exe", "-I", r"C:\hermes\bin\hermes.exe", "serve"], "serve"),
        (["/Python.app/Contents/MacOS/Python", "-X", "utf8", "-m", "gateway.run"], "gateway"),
        (["python", "-m", "tui_gateway.entry"], "tui"),
        (["hermes-acp"], "acp"),
        ([*PYTHON, RUNTIME.format("tui_gateway.entry")], "tui"),
        ([*PYTHON, RUNTIME.format("hermes_cli.main"), "gateway", "run"], "gateway"),
        ([*PYTHON, LAUNCHER, "-z", "a private prompt"], "chat"),
        ([*PYTHON, LAUNCHER, "--run-module", "tui_gateway.entry"], "tui"),
        ([*PYTHON, ENCODED, "dashboard"], "dashboard"),
        ([*PYTHON, RELAUNCH + "runpy.run_module('hermes_cli.main')"], "serve"),
        ([*PYTHON, RELAUNCH + "runpy.run_path('/source/hermes')"], "serve"),
        ([*PYTHON, RELAUNCH + f"exec({LAUNCHER!r})"], "serve"),
        ([*PYTHON, RELAUNCH + f"exec({ENCODED!r})"], "serve"),
    ],
)
def test_hermes_is_recognised_however_it_was_started(words, command):
    assert invocation_of(words).command == command


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["python"],
        ["less", "/usr/bin/hermes"],
        ["/home/me/python-projects/editor", "hermes"],
        ["python", "-m", "pip", "install", "hermes"],
        ["/usr/bin/hermes-tray"],
        [*PYTHON, "print('hermes_cli.main')"],
        [*PYTHON, "sys.argv = [name]; exec(b64decode('abc'))"],
        [*PYTHON, LAUNCHER, "--run-module", "gateway.cgroup_cleanup"],
    ],
)
def test_other_programs_are_not_taken_for_hermes(words):
    assert invocation_of(words) is None


def process(pid, words, parent=1, **environment):
    return SimpleNamespace(
        pid=pid,
        cmdline=lambda: words,
        ppid=lambda: parent,
        environ=lambda: environment,
        create_time=lambda: time.time() - 60,
    )


def refuse(*_):
    raise SystemError("<built-in function proc_cmdline> returned a result with an exception set")


def test_a_process_that_macos_will_not_describe_hides_no_other(monkeypatch):
    listed = [SimpleNamespace(cmdline=refuse), process(7, ["hermes"])]
    monkeypatch.setattr(psutil, "process_iter", lambda: listed)
    monkeypatch.setattr(psutil, "Process", refuse)
    assert [found.pid for found in running_processes()] == [7]
    assert not has_exited(SimpleNamespace(pid=7, machine=socket.gethostname(), started_at=0))


def test_a_windows_launcher_and_its_python_are_one_hermes(monkeypatch):
    listed = [
        process(7, ["hermes.exe", "serve"]),
        process(8, ["python.exe", "-I", "hermes.exe", "serve"], parent=7),
        process(9, ["python.exe", "-m", "tui_gateway.entry"], parent=8),
    ]
    monkeypatch.setattr(psutil, "process_iter", lambda: listed)
    assert [found.pid for found in running_processes()] == [8, 9]


def test_a_services_script_names_its_home(monkeypatch):
    script = "os.environ['HERMES_HOME'] = os.environ.get('HERMES_HOME') or '/srv/hermes'; "
    listed = [process(7, [*PYTHON, script + RUNTIME.format("hermes_cli.main")])]
    monkeypatch.setattr(psutil, "process_iter", lambda: listed)
    assert [found.named_home for found in running_processes()] == [Path("/srv/hermes").resolve()]


def test_connect_names_only_the_processes_of_the_homes_that_it_changed(bare_tray, monkeypatch):
    (bare_tray.home / "profiles/work").mkdir(parents=True)
    ours = {"HERMES_HOME": str(bare_tray.home)}
    listed = [
        process(7, ["hermes", "--profile=work", "gateway"], **ours),
        process(8, ["hermes", "-p", "default"], **ours),
        process(9, ["hermes", "-p", "gone"], **ours),
        process(10, ["hermes"], HERMES_HOME=str(bare_tray.folder / "another")),
    ]
    monkeypatch.setattr(psutil, "process_iter", lambda: listed)
    assert bare_tray("connect")["restart"] == [
        {"pid": 7, "command": "gateway"},
        {"pid": 8, "command": "chat"},
    ]


def test_a_killed_process_has_exited_before_its_parent_asks():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        writer = SimpleNamespace(
            pid=child.pid, machine=socket.gethostname(), started_at=time.time()
        )
        assert not has_exited(writer)
        child.kill()
        wait_until(lambda: has_exited(writer), 10)
        assert child.returncode is None


@pytest.mark.parametrize(
    ("name_now", "is_exit_seen"), [("studio.lan", True), ("Studio", True), ("dhcp-7.lan", False)]
)
def test_a_new_host_name_never_ends_a_running_process(monkeypatch, name_now, is_exit_seen):
    monkeypatch.setattr(socket, "gethostname", lambda: name_now)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as child:
        writer = SimpleNamespace(pid=child.pid, machine="Studio.local", started_at=time.time())
        assert not has_exited(writer)
        child.kill()
    assert has_exited(writer) is is_exit_seen
