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


def budget_uses(workspace: Workspace) -> list[BudgetUse]:
    """The fullest first."""
    uses = [
        BudgetUse(budget=budget, used=_used(workspace, budget))
        for budget in budgets.stored_budgets(workspace.ledger.db)
    ]
    return sorted(uses, key=lambda use: use.share, reverse=True)


def _used(workspace: Workspace, budget: Budget) -> int:
    """A budget in dollars sees cash only, never a plan's list value."""
    db, days = workspace.ledger.db, budget.days(workspace.today)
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
    recorded = reports.recorded_days(db)
    if recorded is None or recorded.first >= today:
        return None
    pace = DayRange(first=max(recorded.first, today - PACE_DAYS), last=today - 1)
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
