"""High-water marks of Hermes' running totals, one document for each session."""

import json
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from tray_app.domain.entry import Flag
from tray_app.domain.remainder import Account, Mark
from tray_app.domain.usage import Counts
from tray_app.ledger.rows import insert_rows
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction

_decode = msgspec.msgpack.Decoder(list[Mark]).decode


class Booked:
    """A session's recorded calls that Hermes also booked."""

    def __init__(self) -> None:
        self.counts: dict[Account, Counts] = {}
        self.first_at = float("inf")
        self.last_at = 0.0


def load_marks(transaction: Transaction, sessions: Iterable[int]) -> dict[int, list[Mark]]:
    query = f"SELECT session, marks FROM marks WHERE session {among()}"
    rows = transaction.db.execute(query, (json.dumps([*sessions]),))
    return {session: _decode(marks) for session, marks in rows}


def save_marks(transaction: Transaction, marks: Mapping[int, Sequence[Mark]]) -> None:
    rows = [(session, msgspec.msgpack.encode(its), 0) for session, its in marks.items()]
    insert_rows(transaction.db, "REPLACE INTO marks VALUES {}", rows)


def unsettle(transaction: Transaction, sessions: Iterable[int]) -> None:
    """These sessions' remainders must be worked out again after the next reading of state.db."""
    query = f"UPDATE marks SET unsettled = 1 WHERE session {among()}"
    transaction.db.execute(query, (json.dumps([*sessions]),))


def booked_calls(transaction: Transaction, sessions: Iterable[int]) -> dict[int, Booked]:
    rows = transaction.db.execute(
        "SELECT session, purpose, route, min(at), max(at),"
        f" {', '.join(f'sum({measure})' for measure in Counts._fields)}"
        f" FROM entries WHERE session {among()} AND flags & {Flag.BOOKED}"
        " GROUP BY session, purpose, route",
        (json.dumps([*sessions]),),
    )
    result: dict[int, Booked] = {}
    for session, purpose, route, first_at, last_at, *counts in rows:
        booked = result.setdefault(session, Booked())
        booked.counts[purpose, route] = Counts(*counts)
        booked.first_at, booked.last_at = (
            min(booked.first_at, first_at),
            max(booked.last_at, last_at),
        )
    return result
