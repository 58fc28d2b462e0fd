"""Alerts that last for as long as a budget or a limit is at its level."""

from tray_app.domain.alerts import Alert
from tray_app.service.features.budgets import budget_uses
from tray_app.service.features.limits import limit_alerts
from tray_app.service.workspace import Workspace


def budget_alerts(workspace: Workspace) -> list[Alert]:
    return [
        Alert(
            kind="budget",
            subject=use.budget.subject,
            occasion=f"{use.budget.days(workspace.today).first} {use.budget.limit} {use.level}",
            session=None,
            facts={**use.budget._asdict(), "used": use.used, "level": use.level},
        )
        for use in budget_uses(workspace)
        if use.level
    ]


def level_alerts(workspace: Workspace) -> list[Alert]:
    return [*budget_alerts(workspace), *limit_alerts(workspace)]
