"""What is left of each plan window, balance and budget, and the alerts for those that run low."""

from collections.abc import Sequence

from tray_app.domain import limits
from tray_app.domain.alerts import Alert
from tray_app.domain.budgets import BudgetUse
from tray_app.domain.limits import BALANCE, Limit
from tray_app.ledger.quotas import earlier_reading, stored_quotas
from tray_app.ledger.read import reports
from tray_app.service.features import budgets
from tray_app.service.workspace import Workspace

LIMIT_ALERT = "limit"
# A window's reset time differs by some seconds from one reading to the next.
SAME_RESET_S = 1800


def list_limits(workspace: Workspace, budget_uses: Sequence[BudgetUse]) -> list[Limit]:
    """Those that run low first; then windows, budgets and balances."""
    found = [*provider_limits(workspace), *(_budget_limit(workspace, use) for use in budget_uses)]
    return sorted(
        found,
        key=lambda limit: (not limit.is_low, limit.kind == BALANCE, -(limit.used_pct or 0)),
    )


def limit_alerts(workspace: Workspace) -> list[Alert]:
    """Those that hold now: one for each window, and for a balance one after each top-up."""
    found = provider_limits(workspace)
    # Someone on a plan or on free models may never have bought credits.
    low = [limit for limit in found if limit.is_low and not _is_unused(workspace, limit)]
    return [
        Alert(
            kind=LIMIT_ALERT,
            subject=f"{limit.provider} {limit.account} {limit.name}",
            occasion=str(
                round(limit.resets_at / SAME_RESET_S) if limit.resets_at else limit.filled_at
            ),
            session=None,
            # Facts that moved with the clock would be stored again at every check.
            facts=limit._replace(elapsed_pct=None)._asdict(),
        )
        for limit in low
    ]


def _is_unused(workspace: Workspace, limit: Limit) -> bool:
    if limit.kind != BALANCE or not limit.is_used_up:
        return False
    rows = reports.grouped(workspace.ledger.db, "provider", workspace.days("7d"))
    return not any(row.key == limit.provider and row.totals.cost_nano for row in rows)


def provider_limits(workspace: Workspace) -> list[Limit]:
    db, now = workspace.ledger.db, workspace.now()
    quotas = limits.quotas_that_tell(stored_quotas(db), now)
    has_dollars = any(quota.remaining_usd is not None for quota in quotas)
    daily_nano = _daily_nano_by_provider(workspace) if has_dollars else {}
    found = []
    for quota in sorted(quotas, key=lambda quota: (quota.provider, quota.account, quota.name)):
        earlier = earlier_reading(db, quota, limits.pace_span_s(quota))
        label = limits.label_of(quota)
        alike = [q for q in quotas if (q.provider, limits.label_of(q)) == (quota.provider, label)]
        # The ledger does not know which of several accounts paid.
        if len(alike) > 1:
            found.append(limits.quota_limit(quota, earlier, None, now))
        else:
            limit = limits.quota_limit(quota, earlier, daily_nano.get(quota.provider), now)
            found.append(limit._replace(account=""))
    return found


def _daily_nano_by_provider(workspace: Workspace) -> dict[str, float]:
    days = budgets.pace_days(workspace)
    if days is None:
        return {}
    rows = reports.grouped(workspace.ledger.db, "provider", days)
    return {row.key: (row.totals.cost_nano or 0) / (days.last - days.first + 1) for row in rows}


def _budget_limit(workspace: Workspace, use: BudgetUse) -> Limit:
    budget, zone, today = use.budget, workspace.ledger.zone, workspace.today
    if next_day := budget.next_first_day(today):
        limit = limits.budget_limit(
            use,
            start=zone.start_of(budget.days(today).first),
            end=zone.start_of(next_day),
            daily=budgets.daily_pace(workspace, budget),
            now=workspace.now(),
        )
    else:
        limit = limits.budget_limit(use, start=None, end=None, daily=None, now=workspace.now())
    if budget.scope == "job" and (name := workspace.job_names().get(budget.target)):
        return limit._replace(budget_use=use._replace(budget=budget._replace(target=name)))
    return limit
