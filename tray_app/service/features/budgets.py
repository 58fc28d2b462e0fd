"""How each budget stands, and the month's forecast."""

from collections.abc import Sequence

from tray_app.domain.budgets import (
    PACE_DAYS,
    SESSION,
    TOKENS,
    Budget,
    BudgetUse,
    Forecast,
    forecast,
)
from tray_app.domain.days import DayRange
from tray_app.domain.totals import Totals
from tray_app.ledger import budgets, holds
from tray_app.ledger.read import reports
from tray_app.ledger.read.agents import Member, families
from tray_app.ledger.read.scoped import stored_keys
from tray_app.service.features.sessions.live import LIVE_FOR_S
from tray_app.service.workspace import Workspace

PACE_HOURS = 2


def budget_uses(workspace: Workspace) -> list[BudgetUse]:
    """One for each budget, the fullest first. A session's is that of its fullest conversation."""
    fullest: dict[Budget, BudgetUse] = {}
    for use in sorted(all_uses(workspace), key=lambda use: use.is_lifted):
        fullest.setdefault(use.budget, use)
    return sorted(fullest.values(), key=_fullness, reverse=True)


def all_uses(workspace: Workspace, active_within_s: float = LIVE_FOR_S) -> list[BudgetUse]:
    """The fullest first. A session's budget has one for each conversation that was active."""
    db, since = workspace.ledger.db, workspace.now() - active_within_s
    stored = budgets.stored_budgets(db)
    has_sessions = any(budget.period == SESSION for budget in stored)
    members = families(db, since, since) if has_sessions else []
    uses = [use for budget in stored for use in uses_of(workspace, budget, members)]
    return sorted(uses, key=_fullness, reverse=True)


def uses_of(workspace: Workspace, budget: Budget, members: Sequence[Member]) -> list[BudgetUse]:
    """In the present period; for a session's budget, by each of these families."""
    db, today = workspace.ledger.db, workspace.today
    if budget.period == SESSION:
        ids = {member.key: member.session_id for member in members}
        totals = budgets.family_totals(db, members, stored_keys(db, budget.only))
        uses = [BudgetUse.of(budget, spent, ids[root]) for root, spent in totals.items()]
    else:
        uses = [BudgetUse.of(budget, scope_totals(workspace, budget, budget.days(today)))]
    if budget.stops:
        uses = [
            use._replace(is_lifted=holds.is_lifted(db, budget.subject, [use.occasion(today)]))
            for use in uses
        ]
    return uses or [BudgetUse(budget=budget, used=0)]


def scope_totals(workspace: Workspace, budget: Budget, days: DayRange) -> Totals:
    db = workspace.ledger.db
    return reports.total(db, days, stored_keys(db, budget.only))


def _fullness(use: BudgetUse) -> tuple[float, bool]:
    """Use that cannot be told goes before none."""
    return use.share or 0, use.used is None


def daily_pace(workspace: Workspace, budget: Budget) -> float | None:
    """In its unit: by the last hours for a daily budget, and else as the month's forecast."""
    if budget.period == "day":
        return _pace_of_last_hours(workspace, budget)
    days = pace_days(workspace)
    used = BudgetUse.of(budget, scope_totals(workspace, budget, days)).used if days else None
    return used / (days.last - days.first + 1) if days and used else None


def pace_days(workspace: Workspace) -> DayRange | None:
    """The last whole days. None until one has been seen."""
    recorded, today = reports.recorded_days(workspace.ledger.db), workspace.today
    if recorded is None or recorded.first >= today:
        return None
    return DayRange(first=max(recorded.first, today - PACE_DAYS), last=today - 1)


def _pace_of_last_hours(workspace: Workspace, budget: Budget) -> float:
    """Imported use is left out, because its hour is not known."""
    db, zone, now = workspace.ledger.db, workspace.ledger.zone, workspace.now()
    hour = zone.hour_of(now)
    first_hour = max(0, hour - PACE_HOURS)
    used = sum(
        bar.tokens if budget.unit == TOKENS else bar.cost_nano
        for bar in reports.hourly_bars(db, None, workspace.today, stored_keys(db, budget.only))
        if bar.slot >= first_hour and not bar.imported
    )
    hours = hour - first_hour + (now - zone.start_of(workspace.today)) % 3600 / 3600
    return 24 * used / max(1, hours)


def month_forecast(workspace: Workspace) -> Forecast | None:
    """None until a whole day has been seen."""
    db, today = workspace.ledger.db, workspace.today
    pace = pace_days(workspace)
    if pace is None:
        return None
    month_nano = reports.total(db, workspace.days("month")).cost_nano
    pace_nano = reports.total(db, pace).cost_nano
    if month_nano is None or pace_nano is None:
        return None
    return forecast(
        today,
        month_nano=month_nano,
        today_nano=reports.total(db, workspace.days("today")).cost_nano or 0,
        pace_nano=pace_nano,
        pace_days=today - pace.first,
    )
