"""Runs `analyse` in a process of its own: a week of calls would stay in the tray's memory."""

import subprocess
import threading
from collections.abc import Callable

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import N_, _
from tray_app.service.failures import report_death
from tray_app.service.features.suggestions.stored import suggestions_are_current
from tray_app.service.workspace import Workspace
from tray_app.system.programs import NO_CONSOLE, child_environment, own_command

NAME = N_("Analysis")
TIMEOUT_S = 3600
_ERROR_PREFIX = "hermes-tray: "


class Analysis:
    def __init__(self, workspace: Workspace, on_failure: Callable[[], None]) -> None:
        self._workspace = workspace
        self._on_failure = on_failure
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._has_failed = False

    def start(self) -> None:
        workspace = self._workspace
        is_current = suggestions_are_current(workspace)
        if self._process or (is_current and not self._has_failed):
            return
        self._process = subprocess.Popen(
            [*own_command(), "analyse"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=child_environment(workspace.environment),
            creationflags=NO_CONSOLE,
        )
        threading.Thread(target=self._await, args=[self._process], daemon=True).start()

    def close(self) -> None:
        self._is_closed = True
        if process := self._process:
            process.kill()

    def _await(self, process: "subprocess.Popen[bytes]") -> None:
        try:
            _out, errors = process.communicate(timeout=TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            _out, errors = process.communicate()
        self._process, self._has_failed = None, process.returncode != 0
        if self._has_failed and not self._is_closed:
            report_death(self._workspace, NAME, TrayError(_cause(process.returncode, errors)))
            self._on_failure()


def _cause(status: int, errors: bytes) -> str:
    """The command's own sentence. A traceback could quote anything, and its place is in the log."""
    last_line = errors.decode("utf-8", "replace").strip().rpartition("\n")[2]
    if last_line.startswith(_ERROR_PREFIX):
        return last_line.removeprefix(_ERROR_PREFIX)
    return _("It ended with exit status {code}.").format(code=status)
