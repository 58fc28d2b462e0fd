"""Setting budgets, and how each stands."""

from tray_app.domain.budgets import PACE_DAYS, TOKENS, USD, Budget, BudgetUse, Forecast, forecast
from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.totals import Totals
from tray_app.ledger import budgets
from tray_app.ledger.read import reports
from tray_app.service.workspace import Workspace

MOST = {USD: 10**9, TOKENS: 10**15}


def budget_uses(workspace: Workspace) -> list[BudgetUse]:
    """The fullest first. A budget in dollars sees cash only, never a plan's list value."""
    db, found = workspace.ledger.db, []
    for budget in budgets.stored_budgets(db):
        days = budget.days(workspace.today)
        if budget.scope:
            rows = reports.grouped(db, budget.scope, days)
            totals = Totals.merged(
                [r.totals for r in rows if r.key.lower() == budget.target.lower()]
            )
        else:
            totals = reports.total(db, days)
        found.append(
            BudgetUse(
                budget, totals.total_tokens if budget.unit == TOKENS else totals.cost_nano or 0
            )
        )
    return sorted(found, key=lambda use: -use.share)


def set_budget(
    workspace: Workspace, period: str, scope: str, target: str, unit: str, amount: str
) -> Budget:
    try:
        number = float(amount.strip().removeprefix("$"))
    except ValueError:
        number = 0
    limit = round(number * (NANO_PER_USD if unit == USD else 1)) if 0 < number <= MOST[unit] else 0
    if not limit:
        message = _("“{value}” is not an amount above zero, such as 10 or 2.50.")
        raise WrongInputError(message.format(value=amount))
    if scope and not target.strip():
        raise WrongInputError(_("Name the profile, model or job."))
    budget = Budget(period, scope, _target(workspace, scope, target), unit, limit)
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
    pace = DayRange(max(recorded.first, today - PACE_DAYS), today - 1)
    ranges = (workspace.days("month"), workspace.days("today"), pace)
    month, so_far, paced = (reports.total(db, days).cost_nano for days in ranges)
    if month is None or paced is None:
        return None
    return forecast(today, month, so_far or 0, paced, today - pace.first)


def _target(workspace: Workspace, scope: str, target: str) -> str:
    """A job can be given by its name."""
    jobs = {name: job for job, name in workspace.job_names().items()} if scope == "job" else {}
    return jobs.get(target.strip(), target.strip()) if scope else ""
