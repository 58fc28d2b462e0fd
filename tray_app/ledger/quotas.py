"""Stored plan quotas: the newest reading of each, and earlier ones for the pace."""

import sqlite3
from collections.abc import Collection, Iterable

from tray_app.domain.days import DayRange
from tray_app.domain.quotas import Quota
from tray_app.ledger.rows import columns_of, fetch
from tray_app.ledger.write.transaction import Transaction

READING_GAP_S = 240
READINGS_LAST_S = 62 * 86_400
_COLUMNS = columns_of(Quota)
_VALUES = f"({_COLUMNS}) VALUES ({', '.join('?' for _field in Quota._fields)})"
_SAME = "provider = ? AND account = ? AND name = ?"


def stored_quotas(db: sqlite3.Connection) -> list[Quota]:
    """Without those of a remote that has been removed."""
    host = "substr(account, instr(account, '@') + 1)"
    is_followed = f"NOT instr(account, '@') OR {host} IN (SELECT name FROM remotes)"
    return fetch(db, Quota, f"SELECT {_COLUMNS} FROM quotas WHERE {is_followed}")


def providers_by_home(db: sqlite3.Connection, days: DayRange) -> dict[str, set[str]]:
    """By the path of each home on this machine."""
    found: dict[str, set[str]] = {}
    for path, provider in db.execute(
        "SELECT DISTINCT path, provider FROM"
        " (SELECT DISTINCT session, route FROM entries WHERE day BETWEEN ? AND ?) e"
        " JOIN sessions s ON s.id = e.session JOIN homes h ON h.id = s.home"
        " JOIN routes r ON r.id = e.route WHERE host = ''",
        days,
    ):
        found.setdefault(path, set()).add(provider)
    return found


def earlier_reading(db: sqlite3.Connection, quota: Quota, ago_s: float) -> Quota | None:
    """The one nearest to that long before it, since it was last filled."""
    query = (
        f"SELECT {_COLUMNS} FROM quota_readings WHERE {_SAME} AND at >= ? AND at < ?"
        " ORDER BY abs(at - ?) LIMIT 1"
    )
    since = max(quota.filled_at, quota.at - 2 * ago_s)
    found = fetch(db, Quota, query, (*quota.key, since, quota.at, quota.at - ago_s))
    return next(iter(found), None)


def save_quotas(transaction: Transaction, seen: Iterable[Quota]) -> None:
    db = transaction.db
    for quota in seen:
        stored = fetch(db, Quota, f"SELECT {_COLUMNS} FROM quotas WHERE {_SAME}", quota.key)
        before = next(iter(stored), None)
        if before and before.at > quota.at:
            continue
        filled_at = before.filled_at if before and not quota.was_filled_since(before) else quota.at
        reading = quota._replace(filled_at=filled_at)
        db.execute(f"REPLACE INTO quotas {_VALUES}", reading)
        if not quota.is_rate_limit and not earlier_reading(db, reading, READING_GAP_S / 2):
            db.execute(f"REPLACE INTO quota_readings {_VALUES}", reading)
            oldest = quota.at - READINGS_LAST_S
            db.execute(f"DELETE FROM quota_readings WHERE {_SAME} AND at < ?", (*quota.key, oldest))


def remove_quotas(transaction: Transaction, gone: Collection[Quota]) -> None:
    for table in ("quotas", "quota_readings"):
        transaction.db.executemany(
            f"DELETE FROM {table} WHERE {_SAME}", [quota.key for quota in gone]
        )
