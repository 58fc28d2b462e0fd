"""Budgets, alerts and quotas."""

import json
import sqlite3
from collections.abc import Iterable

from tray_app.domain.alerts import Alert
from tray_app.domain.budgets import Budget
from tray_app.domain.quotas import Quota
from tray_app.ledger.write.transaction import Transaction

_ALERTS = "SELECT kind, subject, occasion, session, facts, at, id, snoozed_until FROM alerts"


def budgets(db: sqlite3.Connection) -> list[Budget]:
    return list(map(Budget._make, db.execute("SELECT * FROM budgets")))


def save_budget(transaction: Transaction, budget: Budget) -> None:
    transaction.db.execute("REPLACE INTO budgets VALUES (?, ?, ?, ?, ?)", budget)


def remove_budget(transaction: Transaction, period: str, scope: str, target: str) -> int:
    query = "DELETE FROM budgets WHERE period = ? AND scope = ? AND target = ?"
    return transaction.db.execute(query, (period, scope, target)).rowcount


def alerts(db: sqlite3.Connection, since: float = 0, most: int = 200) -> list[Alert]:
    """Newest first."""
    return _alerts(db, "WHERE at >= ? ORDER BY id DESC LIMIT ?", since, most)


def has_fired(db: sqlite3.Connection, alert: Alert) -> bool:
    return bool(_alerts(db, "WHERE kind = ? AND subject = ? AND occasion = ?", *alert[:3]))


def add_alert(transaction: Transaction, alert: Alert, now: float) -> None:
    """It inherits a snooze from the earlier alerts of its kind and subject."""
    transaction.db.execute(
        "INSERT OR IGNORE INTO alerts (kind, subject, occasion, session, facts, at, snoozed_until)"
        " SELECT ?1, ?2, ?3, ?4, ?5, ?6, coalesce(max(snoozed_until), 0) FROM alerts"
        " WHERE kind = ?1 AND subject = ?2",
        (*alert[:4], json.dumps(alert.facts), now),
    )


def undelivered(db: sqlite3.Connection, channel: int, now: float, since: float) -> list[Alert]:
    condition = "WHERE at >= ? AND NOT delivered & ? AND snoozed_until <= ? ORDER BY id"
    return _alerts(db, condition, since, channel, now)


def claim(transaction: Transaction, alert: Alert, channel: int) -> bool:
    """True for one caller only, whichever processes run."""
    query = "UPDATE alerts SET delivered = delivered | ?1 WHERE id = ?2 AND NOT delivered & ?1"
    return transaction.db.execute(query, (channel, alert.id)).rowcount > 0


def snooze(transaction: Transaction, alert_id: int, until: float) -> bool:
    query = "UPDATE alerts SET snoozed_until = ? WHERE (kind, subject) = "
    query += "(SELECT kind, subject FROM alerts WHERE id = ?)"
    return transaction.db.execute(query, (until, alert_id)).rowcount > 0


def quotas(db: sqlite3.Connection) -> list[Quota]:
    return list(map(Quota._make, db.execute("SELECT * FROM quotas")))


def save_quotas(transaction: Transaction, seen: Iterable[Quota]) -> None:
    transaction.db.executemany(
        "INSERT INTO quotas VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
        " used_pct = excluded.used_pct, remaining = excluded.remaining,"
        " resets_at = excluded.resets_at, at = excluded.at WHERE excluded.at >= at",
        seen,
    )


def _alerts(db: sqlite3.Connection, condition: str, *parameters: object) -> list[Alert]:
    rows = db.execute(f"{_ALERTS} {condition}", parameters)
    return [Alert._make((*row[:4], json.loads(row[4]), *row[5:])) for row in rows]
