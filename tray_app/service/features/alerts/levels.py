"""Alerts that last for as long as a budget or a limit is at its level."""

from tray_app.domain.alerts import Alert
from tray_app.ledger import holds
from tray_app.ledger.budgets import last_spender
from tray_app.ledger.read.scoped import stored_keys
from tray_app.service.features.budgets import all_uses
from tray_app.service.features.limits import limit_alerts
from tray_app.service.workspace import Workspace


def budget_alerts(workspace: Workspace) -> list[Alert]:
    return [
        Alert(
            kind="budget",
            subject=use.budget.subject,
            occasion=f"{use.occasion(workspace.today)} {use.budget.limit} {use.level}",
            session=None,
            facts={
                **use.budget._asdict(),
                "used": use.used,
                "level": use.level,
                "is_lower_bound": use.is_lower_bound,
                "session_id": use.session_id,
                "is_lifted": use.is_lifted,
            },
        )
        for use in all_uses(workspace)
        if use.level
    ]


def with_spender(workspace: Workspace, alert: Alert) -> Alert | None:
    """Names the session that last used a budget. Imported history alone raises no alert."""
    db, budget = workspace.ledger.db, alert.budget
    keys = dict(stored_keys(db, budget.only))
    roots = [above.key for above in holds.lineage(db, [alert.facts["session_id"]])]
    if roots:
        keys["id"] = [member.key for member in holds.descendants(db, roots)]
    since = workspace.ledger.meta("watching_since") or workspace.now()
    spender = last_spender(db, budget.days(workspace.today), keys, since)
    if spender is None:
        return None
    return alert._replace(session=roots[0] if roots else spender)


def level_alerts(workspace: Workspace) -> list[Alert]:
    return [*budget_alerts(workspace), *limit_alerts(workspace)]
