"""Stored alerts: listing, snoozing, and handing each to a channel once."""

from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.alerts import Alert
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.ledger import alerts
from tray_app.ledger.read import session_list
from tray_app.service.workspace import Workspace

DESKTOP, COMMAND = 1, 2
SNOOZE_HOURS = 24
SHOWN_FOR_S = 1800
DELIVERED_WITHIN_S = 86_400


class SessionAlert(NamedTuple):
    """An alert, with what is needed to name its session."""

    alert: Alert
    session: Session | None
    job_names: Mapping[str, str]


def list_alerts(workspace: Workspace, since: float = 0) -> list[SessionAlert]:
    return _with_sessions(workspace, alerts.stored_alerts(workspace.ledger.db, since))


def current_alerts(workspace: Workspace) -> list[SessionAlert]:
    now = workspace.now()
    recent = list_alerts(workspace, since=now - SHOWN_FOR_S)
    return [listed for listed in recent if listed.alert.snoozed_until <= now]


def take_undelivered(workspace: Workspace, channel: int) -> list[SessionAlert]:
    now = workspace.now()
    waiting = alerts.undelivered(workspace.ledger.db, channel, now, now - DELIVERED_WITHIN_S)
    if waiting:
        with workspace.ledger.writing() as transaction:
            waiting = [alert for alert in waiting if alerts.claim(transaction, alert, channel)]
    return _with_sessions(workspace, waiting)


def snooze(workspace: Workspace, alert_id: int, hours: float = SNOOZE_HOURS) -> None:
    with workspace.ledger.writing() as transaction:
        if not alerts.snooze(transaction, alert_id, workspace.now() + 3600 * hours):
            raise WrongInputError(_("There is no alert {id}.").format(id=alert_id))


def _with_sessions(workspace: Workspace, found: list[Alert]) -> list[SessionAlert]:
    if not found:
        return []
    db, job_names = workspace.ledger.db, workspace.job_names()
    return [
        SessionAlert(
            alert=alert,
            session=session_list.conversation_of(db, alert.session),
            job_names=job_names,
        )
        for alert in found
    ]
