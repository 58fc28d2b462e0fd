"""Starts and stops each output as the settings change, and hands it the collector's readings."""

import json
import logging
import subprocess
import threading
from typing import Protocol

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import N_, _
from tray_app.present.alerts import alert_fields, alert_words
from tray_app.present.formats import Money
from tray_app.service.failures import report_death
from tray_app.service.features.alerts.stored import COMMAND, take_undelivered
from tray_app.service.features.meter.reading import Reading
from tray_app.service.recovery import EXPECTED_ERRORS
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.programs import NO_CONSOLE, child_environment, split_command

COMMAND_TIMEOUT_S = 60
_log = logging.getLogger(__name__)


class Output(Protocol):
    def hear(self, reading: Reading) -> None: ...
    def close(self) -> None: ...


class Outputs:
    """Runs on the collector's thread, with its workspace. Libraries load only when turned on."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._running: dict[str, tuple[object, Output]] = {}

    def hear(self, reading: Reading) -> None:
        """An output that fails keeps no other from working; its error is raised at the end."""
        values, errors = reading.settings, []
        wanted = {
            "api": values[settings.API] and values[settings.API_PORT],
            "otlp": values[settings.OTLP_ENDPOINT],
        }
        for name, choice in wanted.items():
            if name in self._running and self._running[name][0] != choice:
                self._running.pop(name)[1].close()
            try:
                if choice and name not in self._running:
                    self._running[name] = choice, self._start(name, choice)
                if choice:
                    self._running[name][1].hear(reading)
            except EXPECTED_ERRORS as error:
                errors.append(error)
        self._deliver_alerts(reading)
        if errors:
            raise errors[0]

    def close(self) -> None:
        while self._running:
            self._running.popitem()[1][1].close()

    def _start(self, name: str, choice: object) -> Output:
        if name == "api":
            from tray_app.api.server import Server

            return Server(self._workspace, int(str(choice)))
        from tray_app.api.otlp import OtlpExport

        return OtlpExport(self._workspace, str(choice))

    def _deliver_alerts(self, reading: Reading) -> None:
        money, command = Money(reading.settings), reading.settings[settings.ALERT_COMMAND]
        for raised in take_undelivered(self._workspace, COMMAND):
            _log.warning("%s. %s", *alert_words(raised, money)[:2])
            if command:
                text = json.dumps({"schema": 1, **alert_fields(raised, money)})
                threading.Thread(target=self._run, args=(command, text), daemon=True).start()

    def _run(self, command: str, text: str) -> None:
        try:
            subprocess.run(
                split_command(command),
                input=(text + "\n").encode(),
                env=child_environment(self._workspace.environment),
                timeout=COMMAND_TIMEOUT_S,
                creationflags=NO_CONSOLE,
                check=True,
            )
        except (OSError, TrayError, subprocess.SubprocessError) as error:
            # The error's text would repeat the command, which can hold a token.
            cause = getattr(error, "returncode", type(error).__name__)
            failure = TrayError(_("The alert command failed ({cause}).").format(cause=cause))
            report_death(self._workspace, N_("Alert command"), failure)
