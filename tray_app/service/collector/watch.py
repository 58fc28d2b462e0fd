"""The long-running loop: hears live events, sweeps for the rest, and reports what changed."""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

import msgspec

from tray_app.hermes.homes import file_stamp
from tray_app.service.collector.activities import Activities, Event
from tray_app.service.collector.backlog import Progress
from tray_app.service.collector.chores import NEVER, Chores
from tray_app.service.collector.sweeper import Sweeper
from tray_app.service.guard.alerts import DESKTOP, Raised, take_undelivered
from tray_app.service.reading import Reading
from tray_app.service.recovery import EXPECTED_ERRORS, explain, recover
from tray_app.service.snapshot import Snapshot, take_snapshot
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.loopback import Listener

_LIVE_ONLY = ("stream", "call_start", "activity")
_QUESTIONS = ("sync", "raise", "activity")
_decode_event = msgspec.json.Decoder(Event).decode
_log = logging.getLogger(__name__)


class Screen(NamedTuple):
    """The tray's callbacks. They are called on the collector's thread."""

    show: Callable[[Reading], None]
    notify: Callable[[Raised], None]
    come_forward: Callable[[], None]


class Outputs(Protocol):
    def hear(self, reading: Reading) -> str: ...
    def close(self) -> None: ...


class _Stopped(Exception):
    """Ends a long import between two of its transactions."""


class Watch:
    """`run` blocks its thread. Other threads may call `look_at`, `sweep_now` and `stop`."""

    def __init__(
        self, workspace: Workspace, outputs: Outputs, screen: Screen | None = None
    ) -> None:
        self._workspace = workspace
        self._outputs = outputs
        self._screen = screen
        self._resets_file = str(workspace.paths.resets)
        self._listener = Listener()
        self._sweeper = Sweeper(workspace, self._listener, self._on_progress, bool(screen))
        self._chores = Chores(workspace, self._listener.wake)
        self._activities = Activities()
        self._focus: tuple[int | None, bool] = (None, False)
        self._stopping = False
        self._reading: Reading | None = None
        self._snapshot: Snapshot | None = None
        self._basis: tuple[object, ...] = ()
        self._problem = self._output_problem = ""
        self._sweep_at = self._published_at = 0.0
        self._held_until = NEVER

    def look_at(self, pinned: int | None, *, detail: bool) -> None:
        self._focus = (pinned, detail)
        self._listener.wake()

    def sweep_now(self) -> None:
        self._listener.wake(b'{"kind": "wake"}')

    def stop(self) -> None:
        self._stopping = True
        self._listener.wake()

    def run(self) -> None:
        try:
            while not self._stopping:
                self._turn()
        finally:
            for part in (
                self._outputs,
                self._chores,
                self._listener,
                self._sweeper,
                self._workspace,
            ):
                part.close()

    def _turn(self) -> None:
        kinds, askers = self._listen()
        if "raise" in kinds and self._screen:
            self._screen.come_forward()
        try:
            self._work(kinds)
        except _Stopped:
            return
        except Exception as error:  # noqa: BLE001
            self._fail(error)
            self._publish(is_urgent=True)
        for sender in askers:
            self._listener.reply(sender, self._activities.current(self._workspace.now()))

    def _listen(self) -> tuple[set[str], list[tuple[str, int]]]:
        kinds, askers = set(), []
        wake_at = min(self._sweep_at, self._held_until, self._chores.wake_at)
        for body, sender in self._listener.receive(wake_at - time.monotonic()):
            try:
                event = _decode_event(body)
            except (ValueError, RecursionError):
                continue
            kinds.add(event.kind)
            if event.kind in _QUESTIONS:
                askers.append(sender)
            elif event.session:
                self._activities.hear(event, self._workspace.now())
        return kinds, askers

    def _work(self, kinds: set[str]) -> None:
        workspace, sweeper, snapshot = self._workspace, self._sweeper, self._snapshot
        is_live, has_changed = bool(snapshot and snapshot.live), bool(kinds)
        # A user's action can put the ledger behind files that have not changed, as a restore does.
        is_forced = bool(kinds & {"sync", "wake"})
        sweeping = is_forced or time.monotonic() >= self._sweep_at
        if sweeping:
            self._sweep_at = time.monotonic() + workspace.settings[settings.POLL_MS] / 1000
            has_changed |= sweeper.sweep(forced=is_forced)
            self._problem = ""
        elif not kinds.issubset(_LIVE_ONLY):
            sweeper.read_journals()
        # Sessions and alerts also expire with time alone.
        has_changed |= self._refresh(
            anyway=sweeping and bool(is_live or (snapshot and snapshot.alerts))
        )
        if has_changed or not sweeping or self._held_until != NEVER or self._output_problem:
            self._publish(is_urgent=kinds != {"stream"})
        basis = (self._basis[:2], self._reading and self._reading.settings)
        if sweeper.is_leading and self._chores.run(basis, is_live) and self._refresh():
            self._publish(is_urgent=True)

    def _refresh(self, *, anyway: bool = False) -> bool:
        workspace = self._workspace
        basis = (
            workspace.ledger.version(),
            workspace.today,
            self._focus,
            file_stamp(self._resets_file),
        )
        if not anyway and basis == self._basis:
            return False
        self._snapshot = take_snapshot(workspace, self._focus[0], detail=self._focus[1])
        self._basis = basis
        for raised in take_undelivered(workspace, DESKTOP) if self._screen else ():
            if self._screen and workspace.settings[settings.NOTIFICATIONS]:
                self._screen.notify(raised)
        return True

    def _on_progress(self, progress: Progress) -> None:
        if self._stopping:
            raise _Stopped
        self._refresh()
        self._publish(is_urgent=True, importing=progress)

    def _publish(self, *, is_urgent: bool, importing: Progress | None = None) -> None:
        values, now = self._workspace.settings, time.monotonic()
        allowed_at = self._published_at + values[settings.REDRAW_GAP_MS] / 1000
        self._held_until = allowed_at if not is_urgent and now < allowed_at else NEVER
        if self._held_until != NEVER:
            return
        activities = self._chores.remote_activities() | self._activities.current(
            self._workspace.now()
        )
        reading = Reading(
            self._snapshot and self._snapshot._replace(activities=activities),
            values,
            self._sweeper.survey,
            importing,
            self._problem,
            self._basis[:2],
            self._output_problem,
        )
        if reading == self._reading and not self._output_problem:
            return
        if self._screen and reading != self._reading:
            self._screen.show(reading)
        self._reading, self._published_at = reading, now
        if self._sweeper.is_leading:
            problem = self._outputs.hear(reading)
            if problem and problem != self._output_problem:
                _log.error("%s", problem)
            self._output_problem = problem

    def _fail(self, error: Exception) -> None:
        """Say what happened, keep the last figures, and try again at the next sweep."""
        self._basis, self._chores.wake_at = (), NEVER
        self._sweeper.forget()
        try:
            if recover(self._workspace, error) and not self._problem:
                self._sweep_at = 0
        except EXPECTED_ERRORS as second:
            error = second
        problem = explain(self._workspace, error) or type(error).__name__
        if problem != self._problem:
            _log.error(
                "%s", problem, exc_info=None if isinstance(error, EXPECTED_ERRORS) else error
            )
        self._problem = problem
