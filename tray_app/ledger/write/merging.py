"""Two rows that prove to be one session, and calls that reach a session by a second way."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tray_app.domain.entry import Entry, Flag
from tray_app.ledger.rows import fetch
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction


class Namesake(NamedTuple):
    key: int
    session_id: str
    home: int
    source: str
    first_at: float
    last_at: float


def take_repeated_ids(transaction: Transaction, most: int) -> list[list[Namesake]]:
    """The rows of some ids that have several. They come again when one of them changes."""
    db = transaction.db
    names = json.dumps([name for (name,) in db.execute(f"SELECT * FROM repeated_ids LIMIT {most}")])
    db.execute(f"DELETE FROM repeated_ids WHERE session_id {among()}", (names,))
    query = (
        "SELECT id key, session_id, home, source, coalesce(first_at, 0) first_at,"
        f" coalesce(last_at, 0) last_at FROM sessions WHERE session_id {among()} ORDER BY id"
    )
    by_name: dict[str, list[Namesake]] = {}
    for row in fetch(db, Namesake, query, (names,)):
        by_name.setdefault(row.session_id, []).append(row)
    return list(by_name.values())


def has_repeated_ids(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM repeated_ids").fetchone() is not None


def expect_repeats(transaction: Transaction, sessions: Iterable[int]) -> None:
    query = f"UPDATE sessions SET may_repeat = 1 WHERE id {among()} AND NOT may_repeat"
    transaction.db.execute(query, (json.dumps([*sessions]),))


def calls_that_may_repeat(transaction: Transaction, sessions: Iterable[int]) -> "dict[int, Held]":
    query = f"SELECT id FROM sessions WHERE id {among()} AND may_repeat"
    keys = [key for (key,) in transaction.db.execute(query, (json.dumps([*sessions]),))]
    return {key: Held(entries_of(transaction, key).values()) for key in keys}


def entries_of(transaction: Transaction, session: int) -> dict[int, Entry]:
    return transaction.select("session = :session", session=session)


class Held:
    """The recorded calls that a session already has."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._writers: dict[object, list[int | None]] = {}
        self.folded_until = 0.0
        for entry in entries:
            if entry.flags & Flag.FOLDED:
                self.folded_until = max(self.folded_until, entry.at)
            if not entry.flags & Flag.IMPORTED:
                self._writers.setdefault(entry.identity, []).append(entry.request.writer_checksum)

    def has(self, at: float, number: int | None, writer: int | None) -> bool:
        """Also if it may lie in a sum of cleared calls."""
        return self.names(at, number, writer) or at <= self.folded_until

    def names(self, at: float, number: int | None, writer: int | None) -> bool:
        writers = self._writers.get((at, number), ())
        return any(held == writer or None in (held, writer) for held in writers)


class Union(NamedTuple):
    dropped: list[int]
    """Keys of held entries."""
    taken: list[int]
    """Places among the offered entries."""


def union(held: dict[int, Entry], offered: Sequence[Entry]) -> Union:
    """Each call once. Sums name no calls, so of two that overlap the larger stays."""

    imported = {key: e for key, e in held.items() if e.flags & Flag.IMPORTED}
    folded_until = Held(offered).folded_until
    before_fold = {k: e for k, e in held.items() if k not in imported and e.at <= folded_until}
    rivals = {Flag.IMPORTED: imported}
    if folded_until >= Held(held.values()).folded_until:
        rivals[Flag.FOLDED] = before_fold
    dropped: list[int] = []
    taken: list[int] = []
    for flag, ours in rivals.items():
        theirs = {place: entry for place, entry in enumerate(offered) if entry.flags & flag}
        if _tokens(theirs.values()) > _tokens(ours.values()):
            dropped += ours
            taken += theirs
    kept = Held(held[key] for key in held.keys() - dropped)
    for place, entry in enumerate(offered):
        if not entry.flags & Flag.SUMMED and not kept.has(
            *entry.identity, entry.request.writer_checksum
        ):
            taken.append(place)
    return Union(dropped=dropped, taken=taken)


def _tokens(entries: Iterable[Entry]) -> int:
    return sum(entry.usage.total_tokens for entry in entries)


def merge_sessions(transaction: Transaction, kept: int, gone: int) -> None:
    """The row `kept` takes in the calls, events and children of `gone`, and keeps its labels."""
    db, keys = transaction.db, {"kept": kept, "gone": gone}
    offered = entries_of(transaction, gone)
    chosen = union(entries_of(transaction, kept), list(offered.values()))
    taken = set(chosen.taken)
    transaction.remove([*chosen.dropped, *(k for n, k in enumerate(offered) if n not in taken)])
    family = [key for (key,) in db.execute(_FAMILY, keys)]
    transaction.count_sessions(-1, family)
    for statement in _MERGE:
        db.execute(statement, {**keys, "revision": transaction.revision})
    transaction.count_sessions(1, family)


# The two rows, and the continuations that are counted under the one that goes.
_FAMILY = """
    WITH RECURSIVE part (id) AS (
        VALUES (:kept), (:gone)
        UNION SELECT s.id FROM part JOIN sessions s ON s.parent = part.id AND s.head = :gone
    ) SELECT id FROM part
"""
_MERGE = (
    "UPDATE entries SET session = :kept WHERE session = :gone",
    "DELETE FROM events WHERE session = :gone"
    " AND at IN (SELECT at FROM events WHERE session = :kept)",
    "UPDATE events SET session = :kept WHERE session = :gone",
    "UPDATE alerts SET session = :kept WHERE session = :gone",
    "UPDATE sessions SET head = (SELECT head FROM sessions WHERE id = :kept)"
    f" WHERE head = :gone AND id IN ({_FAMILY})",
    "UPDATE sessions SET parent = :kept WHERE parent = :gone",
    """
    UPDATE sessions SET
        first_at = coalesce(min(sessions.first_at, g.first_at), sessions.first_at, g.first_at),
        last_at = coalesce(max(sessions.last_at, g.last_at), sessions.last_at, g.last_at),
        closed_at = coalesce(max(sessions.closed_at, g.closed_at), sessions.closed_at, g.closed_at),
        cleared_at = max(sessions.cleared_at, g.cleared_at),
        source = iif(sessions.source = '', g.source, sessions.source),
        project = iif(sessions.project = '', g.project, sessions.project),
        writer = iif(g.writer != '' AND g.last_at >= sessions.last_at, g.writer, sessions.writer),
        may_repeat = max(sessions.may_repeat, g.may_repeat),
        revision = :revision
    FROM (SELECT * FROM sessions WHERE id = :gone) g WHERE sessions.id = :kept
    """,
    "DELETE FROM copies WHERE session = :gone",
    "DELETE FROM sessions WHERE id = :gone",
)
