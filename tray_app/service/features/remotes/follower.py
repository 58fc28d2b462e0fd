"""This side: runs the remote's feed through the user's own ssh and mirrors what arrives."""

import math
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress

import msgspec

from tray_app.domain.activity import Activity
from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import N_, _
from tray_app.ledger import remotes
from tray_app.ledger.remotes import Remote
from tray_app.service.failures import keep_running, report_death
from tray_app.service.features.remotes.feed import machine_id
from tray_app.service.features.remotes.mirror import Mirror
from tray_app.service.features.remotes.ssh import Ssh
from tray_app.service.features.remotes.wire import Batch, WireQuota, WireStop
from tray_app.service.ingestion.bookkeeper import Pricers
from tray_app.service.ingestion.settling import settle
from tray_app.service.recovery import EXPECTED_ERRORS, explain
from tray_app.service.workspace import Workspace

RETRY_AFTER_S = (1, 2, 5, 15, 30)
_decode = msgspec.json.Decoder(Batch).decode


class Follower:
    def __init__(self, workspace: Workspace, name: str, on_change: Callable[[], None]) -> None:
        self._workspace = workspace
        self._name = name
        self._on_change = on_change
        self._stopping = threading.Event()
        self._ssh: Ssh | None = None
        self._failures = 0
        self._quotas: list[WireQuota] = []
        self._stops: list[WireStop] | None = None
        self._pricers = Pricers(workspace)
        self.activities: Mapping[str, Activity] = {}

    def run(self) -> None:
        """Follows until it is stopped, and goes on after every break."""
        with closing(self._workspace):
            keep_running(self._workspace, N_("Remotes"), self._follow, self._stopping)

    def _follow(self) -> None:
        while not self._stopping.is_set():
            self.pull(within_s=None)
            self._on_change()
            self._stopping.wait(RETRY_AFTER_S[min(self._failures, len(RETRY_AFTER_S) - 1)])
            self._failures += 1

    def stop(self) -> None:
        self._stopping.set()
        if self._ssh:
            self._ssh.kill()

    def pull(self, within_s: float | None) -> str:
        """What is there now, within a time; with None, also all that comes later.

        Returns what went wrong, and notes it in the ledger, where it marks the host stale.
        """
        ledger = self._workspace.ledger
        try:
            for remote in remotes.remotes(ledger.db):
                if remote.name == self._name:
                    self._converse(remote, within_s)
            return ""
        except Exception as error:  # noqa: BLE001
            problem, self.activities = explain(self._workspace, error), {}
            if not isinstance(error, EXPECTED_ERRORS):
                report_death(self._workspace, N_("Remotes"), error)
        with suppress(*EXPECTED_ERRORS), ledger.writing() as transaction:
            known = [
                remote.error for remote in remotes.remotes(ledger.db) if remote.name == self._name
            ]
            if not self._stopping.is_set() and known != [problem]:
                remotes.note_remote(transaction, self._name, error=problem)
        return problem

    def _converse(self, remote: Remote, within_s: float | None) -> None:
        once = "" if within_s is None else " --once"
        command = f"{remote.program} feed --after {remote.revision}{once}"
        until = math.inf if within_s is None else time.monotonic() + within_s
        has_heard, was_stale = False, bool(remote.error or not remote.heard_at)
        with closing(Ssh(remote, command, self._workspace.environment)) as ssh:
            self._ssh = ssh
            for line in ssh.lines(until):
                if self._stopping.is_set():
                    return
                # A shell's greeting is no JSON.
                if line.startswith(b'{"format"'):
                    self._take(line, write_anyway=was_stale and not has_heard)
                    has_heard, self._failures = True, 0
            if not (ssh.has_succeeded() and once and has_heard):
                raise TrayError(ssh.last_words() or _("The connection ended."))

    def _take(self, line: bytes, *, write_anyway: bool) -> None:
        workspace = self._workspace
        try:
            batch = _decode(line)
            if batch.ledger == machine_id(workspace):
                raise TrayError(_("That is this machine's own ledger."))
            has_news = batch.sessions or write_anyway or batch.quotas not in (None, self._quotas)
            has_news = has_news or batch.stops != self._stops
            if has_news:
                with workspace.ledger.writing() as transaction:
                    # The cursor moves in the same transaction as the rows.
                    state = {"revision": batch.revision, "error": "", "heard_at": workspace.now()}
                    if remotes.note_remote(transaction, self._name, **state):
                        Mirror(transaction, self._pricers, self._name, batch).take()
                settle(workspace, self._pricers)
        except (ValueError, KeyError):
            raise TrayError(_("The remote sent data that this release cannot read.")) from None
        if batch.quotas is not None:
            self._quotas = batch.quotas
        self._stops = batch.stops
        changed = has_news or batch.activities != self.activities
        self.activities = batch.activities
        if changed:
            self._on_change()
