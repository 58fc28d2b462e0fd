"""Figures that take a pass over a day's calls, kept until that day changes."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.ledger.database import Ledger
from tray_app.ledger.facets import HOME


class Summary(NamedTuple):
    kind: str
    """Holds the version of the method, so that a new method recomputes the past."""
    compute: Callable[[sqlite3.Connection, int], bytes]


def day_summaries(ledger: Ledger, summary: Summary, days: DayRange) -> Iterator[tuple[int, bytes]]:
    """Each day with calls, and its summary. Missing ones are worked out and kept."""
    for day, stored in _stored(ledger.db, summary, days):
        yield day, stored if stored is not None else summarise(ledger, summary, day)


def days_without(ledger: Ledger, summary: Summary, days: DayRange) -> list[int]:
    return [day for day, stored in _stored(ledger.db, summary, days) if stored is None]


def summarise(ledger: Ledger, summary: Summary, day: int) -> bytes:
    with ledger.reading() as db:
        revision = ledger.meta("revision")
        computed = summary.compute(db, day)
    with ledger.writing() as transaction:
        # The collector may have added to the day meanwhile.
        if ledger.meta("revision") == revision:
            family = summary.kind.partition(":")[0] + ":*"
            forget = "DELETE FROM day_summaries WHERE day = ? AND kind GLOB ?"
            transaction.db.execute(forget, (day, family))
            row = (day, summary.kind, computed)
            transaction.db.execute("INSERT INTO day_summaries VALUES (?, ?, ?)", row)
    return computed


def _stored(
    db: sqlite3.Connection, summary: Summary, days: DayRange
) -> list[tuple[int, bytes | None]]:
    return db.execute(
        "SELECT day, (SELECT summary FROM day_summaries s WHERE s.day = r.day AND kind = ?)"
        f" FROM rollups r WHERE facet = {HOME.id}"
        " AND day BETWEEN ? AND ? GROUP BY day",
        (summary.kind, *days),
    ).fetchall()
