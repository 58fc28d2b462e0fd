"""Each home's copy of a session, with its high-water marks of Hermes' running totals."""

import json
from collections.abc import Iterable, Mapping

import msgspec

from tray_app.domain.copies import Copy
from tray_app.domain.entry import Flag
from tray_app.domain.remainder import Account, Mark
from tray_app.domain.usage import Counts
from tray_app.ledger.rows import insert_rows
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction

_COLUMNS = "session, home, started_at, marks, earlier, shared"
_encode = msgspec.msgpack.Encoder().encode
_decode_marks = msgspec.msgpack.Decoder(list[Mark]).decode
_decode_counts = msgspec.msgpack.Decoder(Counts).decode


class Booked:
    """A session's recorded calls that Hermes also booked, in Hermes' own counts."""

    def __init__(self) -> None:
        self.surely: dict[Account, Counts] = {}
        self.maybe: dict[Account, Counts] = {}
        self.first_at = float("inf")
        self.last_at = 0.0


def load_copies(transaction: Transaction, sessions: Iterable[int]) -> dict[int, list[Copy]]:
    query = f"SELECT {_COLUMNS} FROM copies WHERE session {among()}"
    found: dict[int, list[Copy]] = {}
    rows = transaction.db.execute(query, (json.dumps([*sessions]),))
    for session, home, started_at, marks, earlier, shared in rows:
        copy = Copy(
            session=session,
            home=home,
            started_at=started_at,
            marks=_decode_marks(marks),
            earlier=earlier and _decode_counts(earlier),
            shared=shared and _decode_counts(shared),
        )
        found.setdefault(session, []).append(copy)
    return found


def save_copies(transaction: Transaction, by_session: Mapping[int, Iterable[Copy]]) -> None:
    """In the place of all that these sessions had. They count as settled."""
    transaction.db.execute(
        f"DELETE FROM copies WHERE session {among()}", (json.dumps([*by_session]),)
    )
    rows = [
        (
            session,
            copy.home,
            copy.started_at,
            _encode(copy.marks),
            copy.earlier and _encode(copy.earlier),
            copy.shared and _encode(copy.shared),
        )
        for session, copies in by_session.items()
        for copy in copies
    ]
    insert_rows(transaction.db, f"REPLACE INTO copies ({_COLUMNS}) VALUES {{}}", rows)


def unsettle(transaction: Transaction, sessions: Iterable[int]) -> None:
    """These sessions' remainders must be worked out again after the next reading of state.db."""
    query = f"UPDATE copies SET unsettled = 1 WHERE session {among()}"
    transaction.db.execute(query, (json.dumps([*sessions]),))


def note_surplus(transaction: Transaction, tokens_by_session: Mapping[int, int]) -> None:
    query = "UPDATE copies SET surplus_tokens = ? WHERE session = ?"
    transaction.db.executemany(query, [(n, session) for session, n in tokens_by_session.items()])


# Hermes books a call under the model that it asked for, and knows of no tier or region.
_ROUTE_ASKED_FOR = """
    SELECT asked.id FROM routes served JOIN routes asked USING (provider, endpoint, inferred)
    WHERE served.id = route AND asked.model = iif(served.router = '', served.model, served.router)
    AND asked.tier = '' AND asked.region = '' AND asked.router = ''
"""


def booked_calls(transaction: Transaction, sessions: Iterable[int]) -> dict[int, Booked]:
    rows = transaction.db.execute(
        f"SELECT session, purpose, coalesce(({_ROUTE_ASKED_FOR}), route), flags & {Flag.BOOKED},"
        " min(at), max(at), sum(calls),"
        " sum(input_tokens + input_difference), sum(cache_read_tokens + cache_read_difference),"
        " sum(cache_write_tokens + cache_write_difference),"
        " sum(output_tokens + output_difference), sum(reasoning_tokens)"
        f" FROM entries WHERE session {among()} AND flags & {Flag.BOOKED | Flag.MAYBE_BOOKED}"
        " GROUP BY 1, 2, 3, 4",
        (json.dumps([*sessions]),),
    )
    result: dict[int, Booked] = {}
    for session, purpose, route, is_sure, first_at, last_at, *counts in rows:
        booked = result.setdefault(session, Booked())
        (booked.surely if is_sure else booked.maybe)[Account(purpose, route)] = Counts(*counts)
        booked.first_at = min(booked.first_at, first_at)
        booked.last_at = max(booked.last_at, last_at)
    return result
