"""Clearing history: sessions leave the list, and their calls fold into totals that stay."""

import json
from collections.abc import Collection
from functools import reduce

from tray_app.domain.entry import Cost, Difference, Entry, Flag, Request, Timing
from tray_app.domain.usage import Counts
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
    alike: dict[object, list[Entry]] = {}
    for entry in recorded.values():
        kind = (entry.session, entry.route, entry.purpose, entry.day, entry.quote)
        alike.setdefault((kind, entry.flags | Flag.FOLDED), []).append(entry)
    transaction.remove(list(recorded))
    transaction.add([_folded(entries) for entries in alike.values()])
    transaction.db.execute(f"DELETE FROM events WHERE session {among()}", (ids,))


def _folded(entries: list[Entry]) -> Entry:
    last = max(entries, key=lambda entry: entry.at)
    counts = reduce(Counts.plus, (entry.counts for entry in entries))
    return last._replace(
        flags=last.flags | Flag.FOLDED,
        calls=counts.calls,
        usage=counts.usage,
        cost=reduce(Cost.plus, (entry.cost for entry in entries)),
        timing=Timing(duration_ms=sum(entry.timing.duration_ms or 0 for entry in entries)),
        request=Request(),
        difference=reduce(Difference.plus, (entry.difference for entry in entries)),
    )
