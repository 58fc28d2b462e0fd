"""Checks budgets and the alert rules, and keeps the stored alerts in step with them."""

from collections.abc import Iterator

from tray_app.domain.alerts import Alert
from tray_app.ledger import alerts
from tray_app.service.features.alerts.alarms import Alarms
from tray_app.service.features.alerts.levels import level_alerts, with_spender
from tray_app.service.workspace import Workspace
from tray_app.system import settings


class AlertChecker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._alarms = Alarms(workspace)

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
        if self._workspace.settings[settings.RUNAWAY_ALERTS]:
            yield from self._alarms.raised()
