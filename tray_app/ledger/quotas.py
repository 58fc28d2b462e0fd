"""Stored plan quotas: the newest reading of each, and earlier ones for the pace."""

import sqlite3
from collections.abc import Collection, Iterable

from tray_app.domain.quotas import Quota
from tray_app.ledger.rows import columns_of, fetch
from tray_app.ledger.write.transaction import Transaction

READING_GAP_S = 240
READINGS_LAST_S = 62 * 86_400
_COLUMNS = columns_of(Quota)
_VALUES = f"({_COLUMNS}) VALUES ({', '.join('?' for _field in Quota._fields)})"
_SAME = "provider = ? AND account = ? AND name = ?"


def stored_quotas(db: sqlite3.Connection) -> list[Quota]:
    return fetch(db, Quota, f"SELECT {_COLUMNS} FROM quotas")


def first_reading(db: sqlite3.Connection, quota: Quota, since: float) -> Quota | None:
    query = f"SELECT {_COLUMNS} FROM quota_readings WHERE {_SAME} AND at >= ? ORDER BY at LIMIT 1"
    return next(iter(fetch(db, Quota, query, (*_key(quota), since))), None)


def save_quotas(transaction: Transaction, seen: Iterable[Quota]) -> None:
    db = transaction.db
    for quota in seen:
        stored = fetch(db, Quota, f"SELECT {_COLUMNS} FROM quotas WHERE {_SAME}", _key(quota))
        before = next(iter(stored), None)
        if before and before.at > quota.at:
            continue
        filled_at = before.filled_at if before and not quota.was_filled_since(before) else quota.at
        reading = quota._replace(filled_at=filled_at)
        db.execute(f"REPLACE INTO quotas {_VALUES}", reading)
        since = max(filled_at, quota.at - READING_GAP_S)
        if not quota.is_rate_limit and not first_reading(db, quota, since):
            db.execute(f"INSERT INTO quota_readings {_VALUES}", reading)
            oldest = quota.at - READINGS_LAST_S
            db.execute(
                f"DELETE FROM quota_readings WHERE {_SAME} AND at < ?", (*_key(quota), oldest)
            )


def remove_quotas(transaction: Transaction, gone: Collection[Quota]) -> None:
    for table in ("quotas", "quota_readings"):
        transaction.db.executemany(f"DELETE FROM {table} WHERE {_SAME}", map(_key, gone))


def _key(quota: Quota) -> tuple[str, str, str]:
    return quota.provider, quota.account, quota.name
