"""Setting, editing and removing budgets."""

from contextlib import suppress

from tray_app.domain.budgets import (
    TOKENS,
    USD,
    Budget,
)
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.ledger import budgets, holds
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.features.connection.markers import follow_holds
from tray_app.service.workspace import Workspace
from tray_app.system.paths import as_the_shell_means

LARGEST_AMOUNT = {USD: 10**9, TOKENS: 10**15}


def set_budget(
    workspace: Workspace,
    period: str,
    scope: str,
    target: str,
    unit: str,
    amount: str,
    *,
    stops: bool = False,
    replacing: Budget | None = None,
) -> Budget:
    """`replacing` is the budget that is edited. A lift ends when its budget is set again."""
    limit = _limit(amount, unit)
    if scope and not target.strip():
        raise WrongInputError(_("Name the profile, model, job, project or provider."))
    budget = Budget(
        period=period,
        scope=scope,
        target=_target(workspace, scope, target),
        unit=unit,
        limit=limit,
        stops=stops,
    )
    with workspace.ledger.writing() as transaction:
        if replacing:
            _remove(transaction, replacing)
        _remove(transaction, budget)
        budgets.save_budget(transaction, budget)
    follow_holds(workspace)
    return budget


def remove_budget(
    workspace: Workspace, period: str, scope: str, target: str, unit: str | None = None
) -> None:
    """With no unit, those in dollars and in tokens."""
    with workspace.ledger.writing() as transaction:
        for budget in find_budgets(workspace, period, scope, target, unit):
            _remove(transaction, budget)
    follow_holds(workspace)


def find_budgets(
    workspace: Workspace, period: str, scope: str, target: str, unit: str | None = None
) -> list[Budget]:
    wanted = (period, scope, _target(workspace, scope, target))
    found = [
        budget
        for budget in budgets.stored_budgets(workspace.ledger.db)
        if (budget.period, budget.scope, budget.target) == wanted and unit in (None, budget.unit)
    ]
    if not found:
        raise WrongInputError(_("There is no such budget."))
    return found


def _remove(transaction: Transaction, budget: Budget) -> None:
    budgets.remove_budget(transaction, budget)
    holds.remove_lifts(transaction, budget.subject)


def _limit(amount: str, unit: str) -> int:
    with suppress(ValueError):
        number = float(amount.strip().removeprefix("$"))
        scale = NANO_PER_USD if unit == USD else 1
        if 0 < number <= LARGEST_AMOUNT[unit] and (limit := round(number * scale)):
            return limit
    message = _("“{value}” is not an amount above zero, such as 10 or 2.50.")
    raise WrongInputError(message.format(value=amount))


def _target(workspace: Workspace, scope: str, target: str) -> str:
    """A job can be given by its name, and a project as a path from here."""
    if not scope:
        return ""
    target = target.strip()
    if scope == "job":
        jobs_by_name = {name: job for job, name in workspace.job_names().items()}
        return jobs_by_name.get(target, target)
    return as_the_shell_means(target) if scope == "project" else target
