"""Setting budgets, and how each stands."""

from contextlib import suppress

from tray_app.domain.budgets import PACE_DAYS, TOKENS, USD, Budget, BudgetUse, Forecast, forecast
from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.totals import Totals
from tray_app.ledger import budgets
from tray_app.ledger.read import reports
from tray_app.service.workspace import Workspace

LARGEST_AMOUNT = {USD: 10**9, TOKENS: 10**15}
PACE_HOURS = 2


def budget_uses(workspace: Workspace) -> list[BudgetUse]:
    """The fullest first."""
    uses = [
        BudgetUse(budget=budget, used=_used(workspace, budget, budget.days(workspace.today)))
        for budget in budgets.stored_budgets(workspace.ledger.db)
    ]
    return sorted(uses, key=lambda use: use.share, reverse=True)


def daily_pace(workspace: Workspace, budget: Budget) -> float | None:
    """In its unit: by the last hours for a daily budget, and else as the month's forecast."""
    if budget.period == "day":
        return _pace_of_last_hours(workspace, budget)
    days = pace_days(workspace)
    return _used(workspace, budget, days) / (days.last - days.first + 1) if days else None


def pace_days(workspace: Workspace) -> DayRange | None:
    """The last whole days. None until one has been seen."""
    recorded, today = reports.recorded_days(workspace.ledger.db), workspace.today
    if recorded is None or recorded.first >= today:
        return None
    return DayRange(first=max(recorded.first, today - PACE_DAYS), last=today - 1)


def _pace_of_last_hours(workspace: Workspace, budget: Budget) -> float:
    """Imported use is left out, because its hour is not known."""
    zone, now = workspace.ledger.zone, workspace.now()
    hour = zone.hour_of(now)
    first_hour = max(0, hour - PACE_HOURS)
    used = sum(
        bar.tokens if budget.unit == TOKENS else bar.cost_nano
        for bar in reports.hourly_bars(workspace.ledger.db, budget.scope or None, workspace.today)
        if bar.slot >= first_hour and not bar.imported
        if not budget.scope or (bar.key or "").lower() == budget.target.lower()
    )
    hours = hour - first_hour + (now - zone.start_of(workspace.today)) % 3600 / 3600
    return 24 * used / max(1, hours)


def _used(workspace: Workspace, budget: Budget, days: DayRange) -> int:
    """A budget in dollars sees cash only, never a plan's list value."""
    db = workspace.ledger.db
    if budget.scope:
        rows = reports.grouped(db, budget.scope, days)
        target = budget.target.lower()
        totals = Totals.merged([row.totals for row in rows if row.key.lower() == target])
    else:
        totals = reports.total(db, days)
    return totals.total_tokens if budget.unit == TOKENS else totals.cost_nano or 0


def set_budget(
    workspace: Workspace, period: str, scope: str, target: str, unit: str, amount: str
) -> Budget:
    limit = _limit(amount, unit)
    if scope and not target.strip():
        raise WrongInputError(_("Name the profile, model or job."))
    budget = Budget(
        period=period, scope=scope, target=_target(workspace, scope, target), unit=unit, limit=limit
    )
    with workspace.ledger.writing() as transaction:
        budgets.save_budget(transaction, budget)
    return budget


def remove_budget(workspace: Workspace, period: str, scope: str, target: str) -> None:
    with workspace.ledger.writing() as transaction:
        if not budgets.remove_budget(transaction, period, scope, _target(workspace, scope, target)):
            raise WrongInputError(_("There is no such budget."))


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


def _limit(amount: str, unit: str) -> int:
    with suppress(ValueError):
        number = float(amount.strip().removeprefix("$"))
        scale = NANO_PER_USD if unit == USD else 1
        if 0 < number <= LARGEST_AMOUNT[unit] and (limit := round(number * scale)):
            return limit
    message = _("“{value}” is not an amount above zero, such as 10 or 2.50.")
    raise WrongInputError(message.format(value=amount))


def _target(workspace: Workspace, scope: str, target: str) -> str:
    """A job can be given by its name."""
    if not scope:
        return ""
    target = target.strip()
    if scope == "job":
        jobs_by_name = {name: job for job, name in workspace.job_names().items()}
        return jobs_by_name.get(target, target)
    return target
