import os
import sys
import tempfile
from pathlib import Path

import pytest

from tray_app.domain.errors import TrayError
from tray_app.hermes.command import HermesCommand, find_program, install_folders
from tray_app.hermes.homes import Home


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Traceback\n\x1b[31mError: no provider is set\x1b[0m\n", ": Error: no provider is set"),
        ("401 for sk-or-v1-0123456789abcdef0123", ": 401 for …"),
        ("rejected from-variable", ": rejected …"),
        ("no route to https://me:pw@host/v1?k=abc", ": no route to https://…@host/v1?…"),
        ("in line 3\n  api_key: 'short\n    ^", ": api_key: '…"),
        ("", ""),
    ],
)
def test_a_failing_command_shows_its_reason_without_keys(tmp_path, said, shown):
    program = tmp_path / "hermes"
    program.write_text('#!/bin/sh\nprintf %s "$SAID" >&2\nexit 3\n')
    program.chmod(0o755)
    command = HermesCommand(str(program), {"SAID": said, "A_TOKEN": "from-variable"})
    with pytest.raises(TrayError) as raised:
        command.ask_bridge(Home(tmp_path, "default"), "ask", {}, 5)
    assert f"(exit status 3{shown});" in str(raised.value)


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="needs root")
def test_root_runs_hermes_as_the_homes_owner():
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "hermes")
        program.write_text("#!/bin/sh\nid -u\n")
        program.chmod(0o755)
        os.chown(folder, 10_000, 10_000)
        done = HermesCommand(str(program), os.environ).run(Home(Path(folder), "default"), [], 5)
    assert done.stdout == b"10000\n"


@pytest.mark.parametrize(
    ("platform", "folder"),
    [
        ("linux", "data/hermes-agent/.hermes/bin"),
        ("linux", "data/hermes-agent/venv/bin"),
        ("linux", ".hermes/hermes-agent/.hermes/bin"),
        ("linux", ".local/bin"),
        ("darwin", "Applications/Hermes.app/Contents/Resources/agent-payload/bin"),
        ("darwin", "/Applications/Hermes.app/Contents/Resources/agent-payload/bin"),
        ("darwin", "/opt/homebrew/bin"),
        ("win32", "Local/hermes/bin"),
        ("win32", "Local/hermes/hermes-agent/venv/Scripts"),
        ("win32", "Local/Microsoft/WindowsApps"),
        ("win32", "Local/Programs/Hermes/resources/agent-payload/bin"),
        ("win32", "Shared/Hermes/resources/agent-payload/bin"),
    ],
)
def test_the_program_is_sought_where_each_installer_puts_it(platform, folder):
    user = Path.home()
    environment = {"LOCALAPPDATA": str(user / "Local"), "PROGRAMFILES": str(user / "Shared")}
    expected = Path(folder) if folder.startswith("/") else user / folder
    assert expected in install_folders([user / "data"], environment, platform)


def test_path_comes_first_and_a_launcher_before_a_left_over_environment(tmp_path):
    name, scripts = ("hermes.exe", "Scripts") if sys.platform == "win32" else ("hermes", "bin")
    for folder in (f"hermes-agent/venv/{scripts}", "hermes-agent/.hermes/bin", "on-path"):
        program = tmp_path / folder / name
        program.parent.mkdir(parents=True)
        program.touch(0o755)
        assert Path(find_program([tmp_path], {"PATH": str(tmp_path / "on-path")})) == program
