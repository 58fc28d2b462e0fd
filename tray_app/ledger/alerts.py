"""Stored alerts."""

import json
import sqlite3

from tray_app.domain.alerts import Alert
from tray_app.ledger.rows import columns_of, fetch
from tray_app.ledger.write.transaction import Transaction

_ALERTS = f"SELECT {columns_of(Alert)} FROM alerts"


def stored_alerts(db: sqlite3.Connection, most: int = 200) -> list[Alert]:
    """Newest first."""
    return _alerts(db, "ORDER BY id DESC LIMIT ?", most)


def open_alerts(db: sqlite3.Connection, now: float) -> list[Alert]:
    """Those that have not ended, newest first."""
    return _alerts(db, "WHERE ends_at IS NULL OR ends_at > ? ORDER BY id DESC", now)


def with_id(db: sqlite3.Connection, alert_id: int) -> Alert | None:
    return next(iter(_alerts(db, "WHERE id = ?", alert_id)), None)


def last_about(db: sqlite3.Connection, kind: str, subject: str) -> Alert | None:
    found = _alerts(db, "WHERE kind = ? AND subject = ? ORDER BY id DESC LIMIT 1", kind, subject)
    return found[0] if found else None


def called_normal(db: sqlite3.Connection) -> list[Alert]:
    return _alerts(db, "WHERE normal_at IS NOT NULL ORDER BY id")


def not_called_normal(db: sqlite3.Connection, since: float) -> list[Alert]:
    return _alerts(db, "WHERE normal_at IS NULL AND at >= ?", since)


def stored_as(db: sqlite3.Connection, alert: Alert) -> Alert | None:
    found = _alerts(db, "WHERE kind = ? AND subject = ? AND occasion = ?", *alert.identity)
    return found[0] if found else None


def save_alert(transaction: Transaction, alert: Alert, now: float) -> None:
    """A new one inherits a snooze from its kind and subject. A known one gets figures and end."""
    transaction.db.execute(
        "INSERT INTO alerts (kind, subject, occasion, session, facts, at, ends_at, snoozed_until)"
        " SELECT :kind, :subject, :occasion, :session, :facts, :at, :ends_at,"
        " coalesce(max(snoozed_until), 0) FROM alerts WHERE kind = :kind AND subject = :subject"
        " ON CONFLICT (kind, subject, occasion) DO UPDATE SET facts = :facts, ends_at = :ends_at,"
        " session = coalesce(:session, session)",
        {**alert._asdict(), "facts": json.dumps(alert.facts), "at": now},
    )


def undelivered(db: sqlite3.Connection, channel: int, now: float, since: float) -> list[Alert]:
    condition = (
        "WHERE at >= ? AND NOT delivered & ? AND snoozed_until <= ? AND dismissed_at IS NULL"
        " AND normal_at IS NULL ORDER BY id"
    )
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


def dismiss(transaction: Transaction, alert_id: int, now: float) -> bool:
    query = "UPDATE alerts SET dismissed_at = coalesce(dismissed_at, ?) WHERE id = ?"
    return transaction.db.execute(query, (now, alert_id)).rowcount > 0


def set_normal(transaction: Transaction, alert_id: int, at: float | None) -> None:
    transaction.db.execute("UPDATE alerts SET normal_at = ? WHERE id = ?", (at, alert_id))


def note_stop(transaction: Transaction, session: int | None, now: float) -> None:
    """On the open alerts of one conversation, or of all. Unlike the stop, it outlasts a resume."""
    transaction.db.execute(
        "UPDATE alerts SET stopped_at = ?1 WHERE ends_at > ?1 AND session = coalesce(?2, session)",
        (now, session),
    )


def _alerts(db: sqlite3.Connection, condition: str, *parameters: object) -> list[Alert]:
    found = fetch(db, Alert, f"{_ALERTS} {condition}", parameters)
    return [alert._replace(facts=json.loads(str(alert.facts))) for alert in found]
