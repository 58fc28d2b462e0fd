"""The long-running loop: hears live events, sweeps for the rest, and reports what changed."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

import msgspec

from tray_app.domain.days import zone_signature
from tray_app.hermes.homes import file_stamp
from tray_app.service import connection
from tray_app.service.collector.activities import Activities, Event
from tray_app.service.collector.backlog import Progress, rate_files_stamp
from tray_app.service.collector.collector import Collector
from tray_app.service.collector.upkeep import upkeep
from tray_app.service.reading import Reading
from tray_app.service.recovery import EXPECTED_ERRORS, explain, recover
from tray_app.service.snapshot import Snapshot, take_snapshot
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.loopback import Listener

# Scanning a huge state.db may take this share of the time, and no more.
STATE_SCAN_SHARE = 0.01
UPKEEP_EVERY_S = 60
_LIVE_ONLY = ("stream", "call_start", "activity")
_QUESTIONS = ("sync", "raise", "activity")
_decode_event = msgspec.json.Decoder(Event).decode


class Watch:
    """`run` blocks its thread. Other threads may call `look_at`, `sweep_now` and `stop`."""

    def __init__(
        self,
        workspace: Workspace,
        on_reading: Callable[[Reading], None],
        on_raise: Callable[[], None] | None = None,
    ) -> None:
        self._workspace = workspace
        self._on_reading = on_reading
        self._on_raise = on_raise
        self._listener = Listener()
        self._collector = Collector(workspace)
        self._activities = Activities()
        self._focus: tuple[int | None, bool] = (None, False)
        self._stopping = False
        self._reading: Reading | None = None
        self._snapshot: Snapshot | None = None
        self._survey: connection.Survey | None = None
        self._problem = ""
        self._version: object = None
        self._seen: dict[str, object] = {}
        self._due = {"sweep": 0.0, "state": 0.0, "upkeep": time.monotonic() + UPKEEP_EVERY_S}
        self._published_at = 0.0

    def look_at(self, pinned: int | None, *, detail: bool) -> None:
        self._focus = (pinned, detail)
        self._listener.wake()

    def sweep_now(self) -> None:
        self._due["sweep"] = 0
        self._listener.wake()

    def stop(self) -> None:
        self._stopping = True
        self._listener.wake()

    def run(self) -> None:
        try:
            while not self._stopping:
                self._turn()
        finally:
            self._listener.close()
            self._collector.lock.release()
            self._workspace.close()

    def _turn(self) -> None:
        messages = self._listener.receive(self._due["sweep"] - time.monotonic())
        kinds, askers = set(), []
        for body, sender in messages:
            try:
                event = _decode_event(body)
            except ValueError:
                continue
            kinds.add(event.kind)
            if event.kind in _QUESTIONS:
                askers.append(sender)
            elif event.session:
                self._activities.hear(event, self._workspace.now())
        if "raise" in kinds and self._on_raise:
            self._on_raise()
        try:
            self._work(kinds)
        except _Stopped:
            return
        except Exception as error:  # noqa: BLE001
            self._fail(error)
        for sender in askers:
            self._listener.reply(sender, self._activities.current(self._workspace.now()))
        self._publish(is_urgent=kinds != {"stream"})

    def _work(self, kinds: set[str]) -> None:
        swept = time.monotonic() >= self._due["sweep"] or bool(kinds & {"sync", "wake"})
        if swept:
            poll_s = self._workspace.settings[settings.POLL_MS] / 1000
            self._due["sweep"] = time.monotonic() + poll_s
            self._sweep(forced="sync" in kinds)
            self._problem = ""
        elif self._collector.lock.held and not kinds.issubset(_LIVE_ONLY):
            self._collector.read_journals(self._on_progress)
        self._refresh(recheck=swept and self._snapshot_is_live())

    def _sweep(self, forced: bool) -> None:
        workspace, collector, homes = self._workspace, self._collector, self._workspace.homes
        if self._changed("ledger file", _inode(workspace)):
            workspace.close()  # Another process has put a back-up in its place.
            self._seen.pop("sources", None)
        leading = collector.lock.held or (bool(workspace.ledger) and collector.lock.acquire())
        installs = [
            (file_stamp(f"{h.path}/config.yaml"), file_stamp(f"{h.path}/plugins/hermes-tray"))
            for h in homes
        ]
        setup = (homes, installs, leading, workspace.settings)
        if self._changed("setup", setup) or (self._survey and self._survey.to_restart):
            self._set_up(leading)
        if not leading:
            return
        now = time.monotonic()
        files = [(home.journal_sizes(), home.state_signature()) for home in homes]
        sources = (files, rate_files_stamp(workspace), zone_signature())
        stale = bool(self._snapshot and self._snapshot.stale_profiles)
        if forced or stale or self._snapshot_is_live() or sources != self._seen.get("sources"):
            with_state = forced or now >= self._due["state"]
            collector.catch_up(self._on_progress, with_state=with_state)
            if with_state:
                self._due["state"] = now + collector.state_scan_s / STATE_SCAN_SHARE
                self._seen["sources"] = sources
        if now >= self._due["upkeep"]:
            self._due["upkeep"] = now + UPKEEP_EVERY_S
            basis = (workspace.ledger.version(), workspace.today, setup, self._snapshot_is_live())
            if self._changed("upkeep", basis):
                upkeep(workspace, lasting=True)

    def _snapshot_is_live(self) -> bool:
        return bool(self._snapshot and self._snapshot.live)

    def _set_up(self, leading: bool) -> None:
        workspace = self._workspace
        if self._on_raise:
            self._listener.publish(workspace.paths.tray_endpoint)
        if leading:
            self._listener.publish(workspace.paths.collector_endpoint)
            for home in workspace.homes:
                if home.plugin.exists():
                    # The sweep still covers a home that cannot be written to.
                    with suppress(OSError):
                        self._listener.publish(home.bridge_data / "endpoint")
        self._survey = connection.survey(workspace)

    def _refresh(self, *, recheck: bool = False) -> None:
        workspace = self._workspace
        resets = file_stamp(workspace.paths.resets)
        basis = (workspace.ledger.version(), workspace.today, self._focus, resets)
        if recheck or basis != self._seen.get("snapshot"):
            self._snapshot = take_snapshot(workspace, self._focus[0], detail=self._focus[1])
            self._seen["snapshot"], self._version = basis, basis[:2]

    def _on_progress(self, progress: Progress) -> None:
        if self._stopping:
            raise _Stopped
        self._refresh()
        self._publish(is_urgent=True, importing=progress)

    def _publish(self, *, is_urgent: bool, importing: Progress | None = None) -> None:
        values = self._workspace.settings
        since_ms = 1000 * (time.monotonic() - self._published_at)
        if not is_urgent and since_ms < values[settings.REDRAW_GAP_MS]:
            return
        activities = self._activities.current(self._workspace.now())
        snapshot = self._snapshot and self._snapshot._replace(activities=activities)
        reading = Reading(snapshot, values, self._survey, importing, self._problem, self._version)
        if reading != self._reading:
            self._reading, self._published_at = reading, time.monotonic()
            self._on_reading(reading)

    def _fail(self, error: Exception) -> None:
        """Say what happened, keep the last figures, and try again at the next sweep."""
        self._seen.clear()
        try:
            if recover(self._workspace, error):
                self._due["sweep"] = 0 if not self._problem else self._due["sweep"]
        except EXPECTED_ERRORS as second:
            error = second
        problem = explain(self._workspace, error)
        if problem != self._problem:
            expected = isinstance(error, EXPECTED_ERRORS)
            logging.getLogger(__name__).error("%s", problem, exc_info=None if expected else error)
        self._problem = problem

    def _changed(self, name: str, value: object) -> bool:
        before, self._seen[name] = self._seen.get(name), value
        return before != value


class _Stopped(Exception):
    """Ends a long import between two of its transactions."""


def _inode(workspace: Workspace) -> int | None:
    try:
        return workspace.paths.ledger.stat().st_ino
    except OSError:
        return None
