"""Setting budgets, and how each stands."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tray_app.domain.budgets import (
    PACE_DAYS,
    SESSION,
    TOKENS,
    USD,
    Budget,
    BudgetUse,
    Forecast,
    forecast,
)
from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.totals import Totals
from tray_app.ledger import budgets, holds
from tray_app.ledger.read import reports
from tray_app.ledger.read.agents import Member, families
from tray_app.ledger.read.scoped import stored_keys
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.features.sessions.live import LIVE_FOR_S
from tray_app.service.workspace import Workspace

LARGEST_AMOUNT = {USD: 10**9, TOKENS: 10**15}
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
    return budget


def remove_budget(
    workspace: Workspace, period: str, scope: str, target: str, unit: str | None = None
) -> None:
    """With no unit, those in dollars and in tokens."""
    with workspace.ledger.writing() as transaction:
        for budget in find_budgets(workspace, period, scope, target, unit):
            _remove(transaction, budget)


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
    """A job can be given by its name, and a project as a path from here."""
    if not scope:
        return ""
    target = target.strip()
    if scope == "job":
        jobs_by_name = {name: job for job, name in workspace.job_names().items()}
        return jobs_by_name.get(target, target)
    if scope == "project" and target.replace("\\", "/").partition("/")[0] in (".", "..", "~"):
        return str(Path(target).expanduser().resolve())
    return target
