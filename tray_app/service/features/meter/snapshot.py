"""The figures of this moment, for the icon, the popup, `status` and the API."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.activity import Activity
from tray_app.domain.agents import Agent
from tray_app.domain.budgets import BudgetUse
from tray_app.domain.holds import Hold
from tray_app.domain.limits import Limit
from tray_app.domain.route_question import Question
from tray_app.domain.session import Session
from tray_app.domain.speed import Figures
from tray_app.domain.totals import Totals
from tray_app.ledger.read import reports, session_figures, session_list, sources
from tray_app.service.features.agents import list_agents
from tray_app.service.features.alerts.stored import SessionAlert, current_alerts
from tray_app.service.features.budgets import budget_uses
from tray_app.service.features.holds import list_holds
from tray_app.service.features.limits import list_limits
from tray_app.service.features.sessions.live import Resets, live_sessions
from tray_app.service.features.sessions.view import SessionView, view_of
from tray_app.service.features.suggestions.stored import Headline, headline
from tray_app.service.ingestion.backlog import stale_profiles
from tray_app.service.workspace import Workspace

SELECTABLE_SESSIONS = 12
NOTICES_LAST_S = 86_400


class Detail(NamedTuple):
    """What the icon does not need."""

    live_figures: Figures
    selectable: Sequence[Session]
    hourly_cost_nano: Sequence[int]
    job_names: Mapping[str, str]
    suggested: Headline


class Snapshot(NamedTuple):
    day: int
    session: SessionView | None
    live: Sequence[Session]
    today: Totals
    week: Totals
    month: Totals
    stale_profiles: Sequence[str]
    notices: Sequence[sources.Notice]
    budgets: Sequence[BudgetUse]
    alerts: Sequence[SessionAlert]
    detail: Detail | None
    questions: Sequence[Question] = ()
    """Only the running meter adds them: they load the pricer, which `status` does without."""
    activities: Mapping[str, Activity] = {}
    agents: Sequence[Agent] = ()
    limits: Sequence[Limit] = ()
    holds: Sequence[Hold] = ()
    titles: Mapping[int, str] = {}
    """By session key, and only for a screen or a terminal: a title is content."""

    @property
    def is_empty(self) -> bool:
        return self.session is None and not self.month.calls

    @property
    def working(self) -> dict[str, Activity]:
        """A process that was killed in mid-call sends no event to say so."""
        live = {session.session_id for session in self.live}
        return {name: activity for name, activity in self.activities.items() if name in live}


def take_snapshot(workspace: Workspace, pinned: int | None = None, *, detail: bool) -> Snapshot:
    resets = Resets(workspace)
    with workspace.ledger.reading() as db:
        sessions = session_list.sessions_at(db, live_sessions(workspace))
        live = sorted(sessions, key=lambda session: -session.last_at)
        shown = session_list.session_at(db, pinned) if pinned else session_list.latest_session(db)
        budgets = budget_uses(workspace)
        return Snapshot(
            workspace.today,
            shown and view_of(workspace, shown, resets.since(shown), shown in live),
            live,
            reports.total(db, workspace.days("today")),
            reports.total(db, workspace.days("7d")),
            reports.total(db, workspace.days("month")),
            stale_profiles(workspace),
            sources.notices(db, workspace.now() - NOTICES_LAST_S),
            budgets,
            current_alerts(workspace),
            _detail(workspace, live, resets) if detail else None,
            limits=list_limits(workspace, budgets),
            holds=list_holds(workspace),
        )


def with_agents(
    workspace: Workspace, snapshot: Snapshot, activities: Mapping[str, Activity]
) -> Snapshot:
    return snapshot._replace(activities=activities, agents=list_agents(workspace, activities))


def _detail(workspace: Workspace, live: Sequence[Session], resets: Resets) -> Detail:
    db = workspace.ledger.db
    hourly = [0] * 24
    for bar in reports.hourly_bars(db, None, workspace.today):
        hourly[bar.slot] += bar.cost_nano
    return Detail(
        session_figures.figures(db, {session.key: resets.since(session) for session in live}),
        session_list.recent_sessions(db, 0, SELECTABLE_SESSIONS),
        hourly,
        workspace.job_names(),
        headline(workspace),
    )
