"""Stored alerts."""

import json
import sqlite3

from tray_app.domain.alerts import Alert
from tray_app.ledger.rows import fetch
from tray_app.ledger.write.transaction import Transaction

_ALERTS = "SELECT kind, subject, occasion, session, facts, at, id, snoozed_until FROM alerts"


def stored_alerts(db: sqlite3.Connection, since: float = 0, most: int = 200) -> list[Alert]:
    """Newest first."""
    return _alerts(db, "WHERE at >= ? ORDER BY id DESC LIMIT ?", since, most)


def has_fired(db: sqlite3.Connection, alert: Alert) -> bool:
    condition = "WHERE kind = ? AND subject = ? AND occasion = ?"
    return bool(_alerts(db, condition, alert.kind, alert.subject, alert.occasion))


def add_alert(transaction: Transaction, alert: Alert, now: float) -> None:
    """It inherits a snooze from the earlier alerts of its kind and subject."""
    transaction.db.execute(
        "INSERT OR IGNORE INTO alerts (kind, subject, occasion, session, facts, at, snoozed_until)"
        " SELECT :kind, :subject, :occasion, :session, :facts, :at, coalesce(max(snoozed_until), 0)"
        " FROM alerts WHERE kind = :kind AND subject = :subject",
        {**alert._asdict(), "facts": json.dumps(alert.facts), "at": now},
    )


def undelivered(db: sqlite3.Connection, channel: int, now: float, since: float) -> list[Alert]:
    condition = "WHERE at >= ? AND NOT delivered & ? AND snoozed_until <= ? ORDER BY id"
    return _alerts(db, condition, since, channel, now)


def claim(transaction: Transaction, alert: Alert, channel: int) -> bool:
    """True for one caller only, whichever processes run."""
    query = "UPDATE alerts SET delivered = delivered | ?1 WHERE id = ?2 AND NOT delivered & ?1"
    return transaction.db.execute(query, (channel, alert.id)).rowcount > 0


def snooze(transaction: Transaction, alert_id: int, until: float) -> bool:
    query = (
        "UPDATE alerts SET snoozed_until = ?"
        " WHERE (kind, subject) = (SELECT kind, subject FROM alerts WHERE id = ?)"
    )
    return transaction.db.execute(query, (until, alert_id)).rowcount > 0


def _alerts(db: sqlite3.Connection, condition: str, *parameters: object) -> list[Alert]:
    found = fetch(db, Alert, f"{_ALERTS} {condition}", parameters)
    return [alert._replace(facts=json.loads(str(alert.facts))) for alert in found]
