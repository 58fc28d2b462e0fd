"""Keeps the figures of this moment, and publishes a reading whenever they change."""

from collections.abc import Callable
from typing import NamedTuple

from tray_app.domain.activity import Activity
from tray_app.service.background.activities import Activities
from tray_app.service.background.schedule import Schedule, Trigger
from tray_app.service.features.alerts.stored import DESKTOP, SessionAlert, take_undelivered
from tray_app.service.features.connection.connection import Survey
from tray_app.service.features.meter.reading import Reading
from tray_app.service.features.meter.snapshot import Snapshot, take_snapshot, with_agents
from tray_app.service.features.prices.questions import open_questions
from tray_app.service.features.remotes.hosts import Followers
from tray_app.service.ingestion.backlog import Progress
from tray_app.service.workspace import Workspace
from tray_app.system import settings


class Screen(NamedTuple):
    """The tray's callbacks. They are called on the loop's thread."""

    show: Callable[[Reading], None]
    notify: Callable[[SessionAlert], None]
    come_forward: Callable[[], None]


class Focus(NamedTuple):
    pinned_session: int | None = None
    wants_detail: bool = False


class Meter:
    def __init__(
        self, workspace: Workspace, schedule: Schedule, followers: Followers, screen: Screen | None
    ) -> None:
        self._workspace = workspace
        self._schedule = schedule
        self._followers = followers
        self._screen = screen
        self._ledger_version: tuple[int, ...] = ()
        self._changes_seen = 0
        self._snapshot: Snapshot | None = None
        self.activities = Activities()
        self.focus = Focus()
        self.survey: Survey | None = None
        self.problem = ""
        self.output_problem = ""
        self.reading: Reading | None = None

    def forget_ledger(self) -> None:
        self._ledger_version = ()

    def look_at_ledger(self) -> None:
        version = (*self._workspace.ledger.version(), self._workspace.today)
        if version != self._ledger_version:
            self._ledger_version = version
            self._changes_seen += 1
            self._schedule.trigger(Trigger.LEDGER)

    def let_time_pass(self) -> None:
        """Agents and alerts also change with time alone."""
        shown = self.reading.snapshot if self.reading else None
        if shown and (shown.live or shown.agents or shown.alerts):
            self._schedule.trigger(Trigger.VIEW)

    def refresh(self) -> None:
        workspace, focus = self._workspace, self.focus
        snapshot = take_snapshot(workspace, focus.pinned_session, detail=focus.wants_detail)
        self._snapshot = snapshot._replace(questions=open_questions(workspace))
        self._schedule.trigger(Trigger.NEWS)
        if self._screen:
            for raised in take_undelivered(workspace, DESKTOP):
                if workspace.settings[settings.NOTIFICATIONS]:
                    self._screen.notify(raised)

    def show_progress(self, progress: Progress) -> None:
        self.look_at_ledger()
        self.refresh()
        self.publish(progress)

    def publish(self, importing: Progress | None = None) -> None:
        activities = self._followers.activities() | self.activities.current(self._workspace.now())
        reading = Reading(
            snapshot=self._with_agents(activities),
            settings=self._workspace.settings,
            survey=self.survey,
            importing=importing,
            problem=self.problem,
            version=self._changes_seen,
            output_problem=self.output_problem,
        )
        if reading != self.reading:
            self.reading = reading
            self._schedule.trigger(Trigger.READING)
            if self._screen:
                self._screen.show(reading)

    def _with_agents(self, activities: dict[str, Activity]) -> Snapshot | None:
        """While the ledger fails, the last figures stand."""
        if self._snapshot is None or self.problem:
            return self._snapshot
        return with_agents(self._workspace, self._snapshot, activities)
