"""Clearing history: sessions leave the list, and their calls fold into totals that stay."""

import json
from collections.abc import Collection
from operator import add

from tray_app.domain.entry import Entry, Flag
from tray_app.ledger.sql import IN_HISTORY, among
from tray_app.ledger.write.transaction import Transaction


def hide_sessions(transaction: Transaction, spared: Collection[int], keep_newest: int) -> int:
    """Hide every conversation but the spared and the newest ones. Returns how many."""
    return transaction.db.execute(
        "UPDATE sessions SET cleared_at = last_at, revision = ? WHERE id IN ("
        f"SELECT id FROM sessions WHERE head = id AND {IN_HISTORY} ORDER BY last_at DESC"
        f" LIMIT -1 OFFSET ?) AND id NOT {among()}",
        (transaction.revision, keep_newest, json.dumps([*spared])),
    ).rowcount


def hidden_with_detail(transaction: Transaction, spared: Collection[int]) -> list[int]:
    rows = transaction.db.execute(
        "SELECT s.id FROM sessions s JOIN sessions h ON h.id = s.head"
        f" WHERE h.cleared_at >= h.last_at AND h.id NOT {among()} AND ("
        " EXISTS (SELECT 1 FROM events WHERE session = s.id) OR EXISTS ("
        f" SELECT 1 FROM entries WHERE session = s.id AND NOT flags & {Flag.SUMMED}))",
        (json.dumps([*spared]),),
    )
    return [row[0] for row in rows]


def fold(transaction: Transaction, sessions: list[int]) -> None:
    """One entry remains for each session, route, purpose, day and quote."""
    ids = json.dumps(sessions)
    recorded = transaction.select(
        f"session {among(':ids')} AND NOT flags & {Flag.IMPORTED}", ids=ids
    )
    folded: dict[object, Entry] = {}
    for entry in recorded.values():
        flags = entry.flags | Flag.FOLDED
        key = (*entry[:3], entry.day, flags, entry.quote)
        so_far = folded.get(key)
        sums = map(add, so_far[6:15], entry[6:15]) if so_far else entry[6:15]
        duration_ms = (entry.duration_ms or 0) + (so_far.duration_ms or 0 if so_far else 0)
        at = max(entry.at, so_far.at if so_far else 0)
        row = (*entry[:3], at, entry.day, flags, *sums, entry.quote, duration_ms, *[None] * 4)
        folded[key] = Entry._make(row)
    transaction.remove(list(recorded))
    transaction.add(list(folded.values()))
    transaction.db.execute(f"DELETE FROM events WHERE session {among()}", (ids,))
