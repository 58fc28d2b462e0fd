"""Stored alerts: listing, snoozing, dismissing, and handing each to a channel once."""

from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.alerts import Alert
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.ledger import alerts
from tray_app.ledger.read import session_list
from tray_app.service.features.alerts.levels import level_alerts
from tray_app.service.workspace import Workspace

DESKTOP, COMMAND = 1, 2
SNOOZE_HOURS = 24
NEWS_FOR_S = 60
DELIVERED_WITHIN_S = 86_400


class SessionAlert(NamedTuple):
    """An alert, with what is needed to name its session."""

    alert: Alert
    session: Session | None
    job_names: Mapping[str, str]


def list_alerts(workspace: Workspace) -> list[SessionAlert]:
    return _with_sessions(workspace, alerts.stored_alerts(workspace.ledger.db))


def current_alerts(workspace: Workspace) -> list[SessionAlert]:
    """Budgets and limits are looked at afresh: they also change while no collector runs."""
    now = workspace.now()
    stored = [a for a in alerts.open_alerts(workspace.ledger.db, now) if a.is_current(now)]
    levels = {alert.identity: alert.facts for alert in level_alerts(workspace)} if stored else {}
    current = [
        alert._replace(facts=levels.get(alert.identity, alert.facts))
        for alert in stored
        if alert.ends_at is not None or alert.identity in levels
    ]
    return _with_sessions(workspace, current)


def take_for_desktop(workspace: Workspace) -> list[SessionAlert]:
    """One whose cause is over is no news, unless all of that was a moment ago."""
    waiting, lately = take_undelivered(workspace, DESKTOP), workspace.now() - NEWS_FOR_S
    current = {listed.alert.id for listed in current_alerts(workspace)} if waiting else set()
    return [
        listed
        for listed in waiting
        if listed.alert.id in current or min(listed.alert.at, listed.alert.ends_at or 0) > lately
    ]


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
            raise _no_such_alert(alert_id)


def dismiss(workspace: Workspace, alert_id: int) -> None:
    """Unlike a snooze, it does not cover the next alert on the same subject."""
    with workspace.ledger.writing() as transaction:
        if not alerts.dismiss(transaction, alert_id, workspace.now()):
            raise _no_such_alert(alert_id)


def call_normal(workspace: Workspace, alert_id: int, *, is_normal: bool = True) -> None:
    """From now on, the like of it raises no alarm in that kind of work."""
    with workspace.ledger.writing() as transaction:
        alert = alerts.with_id(transaction.db, alert_id)
        if alert is None:
            raise _no_such_alert(alert_id)
        if alert.work is None:
            problem = _("Alert {id} is not from an alarm that learns; snooze or dismiss it.")
            raise WrongInputError(problem.format(id=alert_id))
        alerts.set_normal(transaction, alert_id, workspace.now() if is_normal else None)


def _no_such_alert(alert_id: int) -> WrongInputError:
    return WrongInputError(_("There is no alert {id}.").format(id=alert_id))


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
