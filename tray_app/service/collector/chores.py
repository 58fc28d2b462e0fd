"""What the long-running collector does besides reading: alerts, remotes, upkeep and analysis."""

import subprocess
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from tray_app.domain.activity import Activity
from tray_app.ledger import replica
from tray_app.service.collector.upkeep import upkeep
from tray_app.service.guard.sentry import Sentry
from tray_app.service.workspace import Workspace
from tray_app.system.programs import NO_CONSOLE, child_environment, own_command

if TYPE_CHECKING:
    from tray_app.service.remote.hosts import Followers

ALERTS_EVERY_S, UPKEEP_EVERY_S, ANALYSIS_EVERY_S = 1, 60, 600
FIRST_ANALYSIS_AFTER_S = 20
NEVER = float("inf")


class Chores:
    """Each runs when it is due and something has changed, so that a quiet ledger costs nothing."""

    def __init__(self, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._workspace = workspace
        self._on_change = on_change
        self._sentry = Sentry(workspace)
        self._followers: Followers | None = None
        self._analysis: subprocess.Popen[bytes] | None = None
        started = time.monotonic()
        self._due = {
            "upkeep": started + UPKEEP_EVERY_S,
            "analysis": started + FIRST_ANALYSIS_AFTER_S,
        }
        self._done_for: dict[str, object] = {}
        self.wake_at = NEVER
        """When a check of the alerts that had to wait is due."""

    def run(self, basis: object, has_live_sessions: bool) -> bool:
        """Whether anything was done that can change the ledger."""
        self.wake_at = NEVER
        if checks_alerts := self._is_due("alerts", basis, ALERTS_EVERY_S):
            self._sentry.check()
            self._follow({remote.name for remote in replica.remotes(self._workspace.ledger.db)})
        elif self._done_for.get("alerts") != basis:
            self.wake_at = self._due["alerts"]
        if keeps_house := self._is_due("upkeep", (basis, has_live_sessions), UPKEEP_EVERY_S):
            upkeep(self._workspace, lasting=True)
        if self._done_for.get("analysis basis") != basis:
            self._analyse(basis)
        return checks_alerts or keeps_house

    def remote_activities(self) -> dict[str, Activity]:
        return self._followers.activities() if self._followers else {}

    def close(self) -> None:
        self._follow(set())
        if self._analysis:
            self._analysis.kill()

    def _is_due(self, name: str, basis: object, every_s: float) -> bool:
        now = time.monotonic()
        if self._done_for.get(name) == basis or now < self._due.get(name, 0):
            return False
        self._due[name], self._done_for[name] = now + every_s, basis
        return True

    def _follow(self, names: set[str]) -> None:
        if names and self._followers is None:
            from tray_app.service.remote.hosts import Followers

            self._followers = Followers(self._workspace, self._on_change)
        if self._followers:
            self._followers.follow(names)

    def _analyse(self, basis: object) -> None:
        """In a process of its own: a week of calls would stay in the tray's memory for good."""
        workspace = self._workspace
        if workspace.ledger.meta("advice_basis") == workspace.ledger_basis():
            self._done_for["analysis basis"] = basis
        elif self._analysis is None and self._is_due("analysis", basis, ANALYSIS_EVERY_S):
            self._analysis = subprocess.Popen(
                [*own_command(), "analyse"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment(workspace.environment),
                creationflags=NO_CONSOLE,
            )
            threading.Thread(target=self._await, args=[self._analysis], daemon=True).start()

    def _await(self, process: "subprocess.Popen[bytes]") -> None:
        process.wait()
        self._analysis = None
        self._on_change()
