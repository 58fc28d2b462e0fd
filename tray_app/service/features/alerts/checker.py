"""Checks budgets and the alert rules, and stores what is new."""

from collections import defaultdict
from collections.abc import Iterator

from tray_app.domain.alerts import LOOP_RUNS, RULES, WINDOW_S, Alert, Norm, Pace, RecentCalls
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry
from tray_app.ledger import alerts
from tray_app.ledger.read import prices, recent
from tray_app.service.features.budgets import budget_uses
from tray_app.service.workspace import Workspace
from tray_app.system import settings

NORM_DAYS = 30
LOOKS_BACK_S = 900


class AlertChecker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._norm: tuple[int, Norm] | None = None

    def check(self) -> None:
        workspace = self._workspace
        with workspace.ledger.reading() as db:
            found = list(self._budget_alerts())
            if workspace.settings[settings.RUNAWAY_ALERTS] and (
                recent_calls := self._recent_calls()
            ):
                found += [
                    alert for rule in RULES for alert in rule(recent_calls, self._todays_norm())
                ]
            new = [alert for alert in found if not alerts.has_fired(db, alert)]
        if new:
            with workspace.ledger.writing() as transaction:
                for alert in new:
                    alerts.add_alert(transaction, alert, workspace.now())

    def _budget_alerts(self) -> Iterator[Alert]:
        workspace = self._workspace
        for use in budget_uses(workspace):
            budget, days = use.budget, use.budget.days(workspace.today)
            facts = {**budget._asdict(), "used": use.used, "level": use.level}
            subject, occasion = (
                " ".join(budget[:4]),
                f"{days.first} {budget.limit} {use.level}",
            )
            alert = Alert("budget", subject, occasion, None, facts)
            if use.level and not alerts.has_fired(workspace.ledger.db, alert):
                since = workspace.ledger.meta("watching_since") or workspace.now()
                if session := recent.last_spender(workspace.ledger.db, days, since):
                    yield alert._replace(session=session)

    def _recent_calls(self) -> RecentCalls | None:
        db, now, today = self._workspace.ledger.db, self._workspace.now(), self._workspace.today
        calls: defaultdict[int, list[Entry]] = defaultdict(list)
        jobs = {}
        for entry, job in recent.calls_since(db, now - LOOKS_BACK_S):
            calls[entry.session].append(entry)
            jobs[entry.session] = job
        if not calls:
            return None
        quotes = {entry.quote for its in calls.values() for entry in its}
        week = prices.route_totals(db, DayRange(today - 7, today))
        return RecentCalls(
            now,
            calls,
            {session: recent.last_events(db, session, LOOP_RUNS + 1) for session in calls},
            jobs,
            {key: route.model for key, route in prices.routes(db).items()},
            {key: prices.quote(db, key).kind for key in quotes if key},
            {route: (totals.cache_hit_pct or 0) / 100 for route, totals in week.items()},
        )

    def _todays_norm(self) -> Norm:
        today = self._workspace.today
        if self._norm is None or self._norm[0] != today:
            days = DayRange(today - NORM_DAYS, today - 1)
            windows = recent.spending_windows(self._workspace.ledger.db, days, WINDOW_S)
            by_job: defaultdict[str, list[int]] = defaultdict(list)
            for job, cost_nano, _steps in windows:
                by_job[job] += [cost_nano] * (cost_nano > 0)
            paces = {job: Pace.of(costs) for job, costs in by_job.items()}
            overall = Pace.of([cost for costs in by_job.values() for cost in costs])
            self._norm = today, Norm(overall, paces, max((w[2] for w in windows), default=0))
        return self._norm[1]
