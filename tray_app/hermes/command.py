"""Runs the hermes command for one home."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.hermes.failure_reason import failure_reason
from tray_app.hermes.homes import DEFAULT_PROFILE, PLUGIN_NAME, Home

START_UP_S = 20
_ANSWER = "hermes-tray-answer "


def find_program(roots: list[Path], environment: Mapping[str, str]) -> str | None:
    """A desktop session's PATH often lacks the folders that Hermes' installers use."""
    folders = os.pathsep.join(map(str, install_folders(roots, environment, sys.platform)))
    on_path = shutil.which("hermes", path=environment.get("PATH"))
    return on_path or shutil.which("hermes", path=folders)


def install_folders(roots: list[Path], environment: Mapping[str, str], platform: str) -> list[Path]:
    """A source install's launcher comes before its virtual environment, which may be left over."""
    user = Path.home()
    scripts = "Scripts" if platform == "win32" else "bin"
    launchers = ("hermes-agent/.hermes/bin", "bin")
    environments = (f"hermes-agent/venv/{scripts}", f"hermes-agent/.venv/{scripts}")
    local = Path(environment.get("LOCALAPPDATA") or user / "AppData/Local")
    # The program stays in the usual root when HERMES_HOME moves the data elsewhere.
    usual_root = local / "hermes" if platform == "win32" else user / ".hermes"
    folders = [
        root / folder for root in (*roots, usual_root) for folder in (*launchers, *environments)
    ]
    folders.append(user / ".local/bin")
    if platform == "win32":
        shared = Path(environment.get("PROGRAMFILES") or "C:/Program Files")
        apps = (local / "Programs/Hermes", local / "hermes-desktop", shared / "Hermes")
        store_aliases = local / "Microsoft/WindowsApps"
        return [*folders, store_aliases, *(app / "resources/agent-payload/bin" for app in apps)]
    folders += [Path("/opt/homebrew/bin"), Path("/usr/local/bin"), user / ".nix-profile/bin"]
    if platform == "darwin":
        payload = "Applications/Hermes.app/Contents/Resources/agent-payload/bin"
        folders += [Path("/", payload), user / payload]
    return folders


class HermesCommand(NamedTuple):
    program: str | None
    environment: Mapping[str, str]

    def require(self) -> str:
        if self.program is None:
            raise TrayError(_("The hermes command was not found; put it on PATH or name it."))
        return self.program

    def run(
        self, home: Home, words: list[str], timeout_s: float, given: str = ""
    ) -> "subprocess.CompletedProcess[bytes]":
        # Without -p, a sticky profile would take the default home's place.
        profile = ["-p", DEFAULT_PROFILE] if home.path.parent.name != "profiles" else []
        try:
            return subprocess.run(
                [self.require(), *profile, *words],
                env={**self.environment, "HERMES_HOME": str(home.path)},
                input=given.encode(),
                capture_output=True,
                timeout=timeout_s,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                check=False,
                **_as_owner(home),
            )
        except subprocess.TimeoutExpired:
            message = _("Hermes did not answer within {n} seconds; nothing was changed.")
            raise TrayError(message.format(n=round(timeout_s))) from None

    def ask_bridge(self, home: Home, verb: str, request: object, timeout_s: float) -> Any:
        done = self.run(home, [PLUGIN_NAME, verb], timeout_s + START_UP_S, json.dumps(request))
        lines = done.stdout.decode("utf-8", "replace").splitlines()
        answers = [json.loads(line[len(_ANSWER) :]) for line in lines if line.startswith(_ANSWER)]
        cause = answers[-1].get("error") if answers else failure_reason(done, self.environment)
        if cause:
            timed_out = answers and "Timeout" in cause
            message = _("Hermes could not do it ({cause}); nothing was changed.")
            raise TrayError(message.format(cause=_("timed out") if timed_out else cause))
        return answers[-1]


def _as_owner(home: Home) -> dict[str, Any]:
    """Run by root, Hermes would load another user's plugins and leave root's files in the home."""
    status = home.path.stat()
    if sys.platform == "win32" or os.geteuid() != 0 or status.st_uid == 0:
        return {}
    return {"user": status.st_uid, "group": status.st_gid, "extra_groups": []}
