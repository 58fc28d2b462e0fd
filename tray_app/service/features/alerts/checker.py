"""Checks budgets and the alert rules, and keeps the stored alerts in step with them."""

from collections import defaultdict
from collections.abc import Iterator

from tray_app.domain.alerts import (
    LOOKS_BACK_S,
    LOOP_RUNS,
    RULES,
    WINDOW_S,
    Alert,
    Norm,
    RecentCalls,
    end_of,
)
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry
from tray_app.ledger import alerts
from tray_app.ledger.read import prices, recent
from tray_app.service.features.alerts.levels import level_alerts, with_spender
from tray_app.service.workspace import Workspace
from tray_app.system import settings

NORM_DAYS = 30
CACHE_NORM_DAYS = 7


class AlertChecker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._norm_by_day: dict[int, Norm] = {}

    def check(self) -> None:
        workspace, now = self._workspace, self._workspace.now()
        with workspace.ledger.reading() as db:
            found = {a.identity: a for a in (*level_alerts(workspace), *self._runaway_alerts())}
            changes = [change for alert in found.values() if (change := self._to_save(alert))]
            changes += [
                alert._replace(ends_at=now)
                for alert in alerts.open_alerts(db, now)
                if alert.identity not in found
            ]
        if changes:
            with workspace.ledger.writing() as transaction:
                for alert in changes:
                    alerts.save_alert(transaction, alert, now)

    def _to_save(self, alert: Alert) -> Alert | None:
        if stored := alerts.stored_as(self._workspace.ledger.db, alert):
            return None if (stored.facts, stored.ends_at) == (alert.facts, alert.ends_at) else alert
        return with_spender(self._workspace, alert) if alert.kind == "budget" else alert

    def _runaway_alerts(self) -> Iterator[Alert]:
        if not self._workspace.settings[settings.RUNAWAY_ALERTS]:
            return
        if recent_calls := self._recent_calls():
            for rule in RULES:
                for alert in rule(recent_calls, self._todays_norm()):
                    yield alert._replace(ends_at=end_of(alert, recent_calls))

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
