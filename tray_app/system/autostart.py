"""Start at login, in each system's own way."""

import plistlib
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tray_app.system.files import save_atomically
from tray_app.system.programs import own_command

if sys.platform == "win32":
    import winreg

BUNDLE_ID = "app.hermes-tray.HermesTray"
RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"
_FOLDER_VARIABLES = ("HERMES_HOME", "HERMES_TRAY_HOME")


def set_start_at_login(wanted: bool, environment: Mapping[str, str]) -> None:
    home = Path(environment.get("HOME") or Path.home())
    # A login session does not have the variables that a shell's profile sets.
    folders = {name: environment[name] for name in _FOLDER_VARIABLES if environment.get(name)}
    if sys.platform == "win32":
        _set_run_value(wanted)
    elif sys.platform == "darwin":
        path = home / "Library" / "LaunchAgents" / f"{BUNDLE_ID}.plist"
        _set_file(path, launch_agent(own_command(), folders) if wanted else None)
    else:
        config = Path(environment.get("XDG_CONFIG_HOME") or home / ".config")
        entry = desktop_entry(own_command(), folders) if wanted else None
        _set_file(config / "autostart" / "hermes-tray.desktop", entry)


def desktop_entry(command: list[str], variables: Mapping[str, str]) -> bytes:
    words = ["env", *(f"{k}={v}" for k, v in variables.items()), *command] if variables else command
    # The specification escapes twice: once within the quotes, and once for the file.
    quoted = ('"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"' for word in words)
    line = " ".join(quoted).replace("\\", "\\\\").replace("%", "%%").replace("\n", "\\n")
    head = "[Desktop Entry]\nType=Application\nName=Hermes Tray\nIcon=hermes-tray\n"
    return f"{head}Exec={line}\n".encode()


def launch_agent(command: list[str], variables: Mapping[str, str]) -> bytes:
    agent = {"Label": BUNDLE_ID, "ProgramArguments": command, "RunAtLoad": True}
    return plistlib.dumps({**agent, "EnvironmentVariables": dict(variables)})


def _set_file(path: Path, content: bytes | None) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        save_atomically(path, content)


def _set_run_value(wanted: bool) -> None:
    if sys.platform == "win32":
        program, *arguments = own_command()
        without_console = Path(program).with_name(
            "pythonw.exe" if arguments else "hermes-tray-gui.exe"
        )
        with (
            winreg.CreateKey(winreg.HKEY_CURRENT_USER, RUN_KEY) as key,
            suppress(FileNotFoundError),
        ):
            if wanted:
                line = subprocess.list2cmdline([str(without_console), *arguments])
                winreg.SetValueEx(key, "Hermes Tray", 0, winreg.REG_SZ, line)
            else:
                winreg.DeleteValue(key, "Hermes Tray")
