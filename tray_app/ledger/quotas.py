"""Stored plan quotas."""

import sqlite3
from collections.abc import Iterable

from tray_app.domain.quotas import Quota
from tray_app.ledger.rows import columns_of, fetch
from tray_app.ledger.write.transaction import Transaction


def stored_quotas(db: sqlite3.Connection) -> list[Quota]:
    return fetch(db, Quota, f"SELECT {columns_of(Quota)} FROM quotas")


def save_quotas(transaction: Transaction, seen: Iterable[Quota]) -> None:
    transaction.db.executemany(
        "INSERT INTO quotas (provider, name, used_pct, remaining, resets_at, at)"
        " VALUES (:provider, :name, :used_pct, :remaining, :resets_at, :at)"
        " ON CONFLICT DO UPDATE SET"
        " used_pct = excluded.used_pct, remaining = excluded.remaining,"
        " resets_at = excluded.resets_at, at = excluded.at WHERE excluded.at >= at",
        [quota._asdict() for quota in seen],
    )
