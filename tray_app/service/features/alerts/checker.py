"""Checks budgets and the alert rules, and stores what is new."""

from collections import defaultdict
from collections.abc import Iterator

from tray_app.domain.alerts import LOOP_RUNS, RULES, WINDOW_S, Alert, Norm, RecentCalls
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry
from tray_app.ledger import alerts
from tray_app.ledger.read import prices, recent
from tray_app.service.features.budgets import budget_uses
from tray_app.service.workspace import Workspace
from tray_app.system import settings

NORM_DAYS = 30
CACHE_NORM_DAYS = 7
LOOKS_BACK_S = 900


class AlertChecker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._norm_by_day: dict[int, Norm] = {}

    def check(self) -> None:
        workspace = self._workspace
        with workspace.ledger.reading() as db:
            found = [*self._budget_alerts(), *self._runaway_alerts()]
            new = [alert for alert in found if not alerts.has_fired(db, alert)]
        if new:
            with workspace.ledger.writing() as transaction:
                for alert in new:
                    alerts.add_alert(transaction, alert, workspace.now())

    def _budget_alerts(self) -> Iterator[Alert]:
        workspace = self._workspace
        for use in budget_uses(workspace):
            budget, days = use.budget, use.budget.days(workspace.today)
            alert = Alert(
                kind="budget",
                subject=budget.subject,
                occasion=f"{days.first} {budget.limit} {use.level}",
                session=None,
                facts={**budget._asdict(), "used": use.used, "level": use.level},
            )
            if use.level and not alerts.has_fired(workspace.ledger.db, alert):
                since = workspace.ledger.meta("watching_since") or workspace.now()
                if session := recent.last_spender(workspace.ledger.db, days, since):
                    yield alert._replace(session=session)

    def _runaway_alerts(self) -> Iterator[Alert]:
        if not self._workspace.settings[settings.RUNAWAY_ALERTS]:
            return
        if recent_calls := self._recent_calls():
            for rule in RULES:
                yield from rule(recent_calls, self._todays_norm())

    def _recent_calls(self) -> RecentCalls | None:
        db, now, today = self._workspace.ledger.db, self._workspace.now(), self._workspace.today
        found = recent.calls_since(db, now - LOOKS_BACK_S)
        if not found:
            return None
        calls: defaultdict[int, list[Entry]] = defaultdict(list)
        for call in found:
            calls[call.entry.session].append(call.entry)
        quotes = {call.entry.quote for call in found}
        week = prices.route_totals(db, DayRange(first=today - CACHE_NORM_DAYS, last=today))
        return RecentCalls(
            now=now,
            calls=calls,
            # One more, because the last may be the end of the turn.
            tool_runs={
                session: recent.last_tool_runs(db, session, LOOP_RUNS + 1) for session in calls
            },
            jobs={call.entry.session: call.job for call in found},
            models={key: route.model for key, route in prices.routes(db).items()},
            quote_kinds={key: prices.quote(db, key).kind for key in quotes if key},
            route_hits={route: (totals.cache_hit_pct or 0) / 100 for route, totals in week.items()},
        )

    def _todays_norm(self) -> Norm:
        today = self._workspace.today
        if today not in self._norm_by_day:
            days = DayRange(first=today - NORM_DAYS, last=today - 1)
            windows = recent.spending_windows(self._workspace.ledger.db, days, WINDOW_S)
            self._norm_by_day = {today: Norm.of(windows)}
        return self._norm_by_day[today]
