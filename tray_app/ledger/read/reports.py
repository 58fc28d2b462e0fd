"""Totals by dimension and over time, from the rollups."""

import sqlite3
from collections import defaultdict
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.scope import NO_FILTERS
from tray_app.domain.totals import Sums, Totals
from tray_app.ledger.facets import DIMENSIONS, HOME, SESSION, Dimension
from tray_app.ledger.meta import zone_of
from tray_app.ledger.read.scoped import (
    DAY,
    Keys,
    entry_rows,
    parameters,
    quickest_facet,
    summable_rows,
)
from tray_app.ledger.rows import (
    SELECT_SUMS,
    SUMS,
    fetch,
    totals_of,
)
from tray_app.ledger.sql import TOKENS


class ReportRow(NamedTuple):
    key: str
    """Empty for calls that have no such label, and for cleared sessions."""
    detail: str
    totals: Totals


class Label(NamedTuple):
    stored_key: object
    key: str
    detail: str


class Bar(NamedTuple):
    """One key's share of one day, or of one hour of a day."""

    slot: int
    key: str | None
    """None for the whole slot."""
    imported: bool
    cost_nano: int
    tokens: int


def total(db: sqlite3.Connection, days: DayRange, keys: Keys = NO_FILTERS) -> Totals:
    query = f"{SELECT_SUMS} FROM {summable_rows(quickest_facet(keys), keys)}"
    # The rollups lie in this order, so it needs no sort.
    return totals_of(db.execute(f"{query} GROUP BY key, flags", parameters(days, keys)))


def recorded_days(db: sqlite3.Connection) -> DayRange | None:
    row = db.execute(f"SELECT min(day), max(day) FROM rollups WHERE facet = {HOME.id}").fetchone()
    return None if row[0] is None else DayRange(*row)


def grouped(
    db: sqlite3.Connection, by: str, days: DayRange, keys: Keys = NO_FILTERS
) -> list[ReportRow]:
    dimension = _dimension(by, keys)
    sums: defaultdict[str, list[Sums]] = defaultdict(list)
    details: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for *row, key, detail in db.execute(
        f"{SELECT_SUMS}, {dimension.label}, {dimension.detail}"
        f" FROM {summable_rows(dimension.facet, keys)} GROUP BY {dimension.group}, flags",
        parameters(days, keys),
    ):
        sums[key].append(SUMS.read(row))
        details[key][detail] = None
    return [
        ReportRow(key, ", ".join(filter(None, details[key])), Totals.of(rows))
        for key, rows in sums.items()
    ]


def labels(db: sqlite3.Connection, by: str, days: DayRange, keys: Keys = NO_FILTERS) -> list[Label]:
    """In the order of their stored keys, which for days and sessions is that of time."""
    dimension = _dimension(by, keys)
    rows = db.execute(
        f"SELECT {dimension.group}, {dimension.label}, {dimension.detail}"
        f" FROM {summable_rows(dimension.facet, keys)} GROUP BY 1 ORDER BY 1",
        parameters(days, keys),
    )
    return [Label(stored_key, key, detail) for stored_key, key, detail in rows]


def costliest_sessions(db: sqlite3.Connection, days: DayRange, most: int, keys: Keys) -> list[int]:
    rows = db.execute(
        f"SELECT key FROM {summable_rows(SESSION, keys)}"
        f" GROUP BY key ORDER BY sum(cost_nano) DESC LIMIT {most:d}",
        parameters(days, keys),
    )
    return [row[0] for row in rows]


def daily_bars(
    db: sqlite3.Connection, by: str | None, days: DayRange, keys: Keys = NO_FILTERS
) -> list[Bar]:
    dimension = _dimension(by, keys)
    return fetch(
        db,
        Bar,
        f"SELECT day slot, {dimension.label} key, flags & {Flag.IMPORTED} > 0 imported,"
        f" sum(cost_nano) cost_nano, sum({TOKENS}) tokens"
        f" FROM {summable_rows(dimension.facet, keys)} r GROUP BY r.key, flags, day",
        parameters(days, keys),
    )


def hourly_bars(
    db: sqlite3.Connection, by: str | None, day: int, keys: Keys = NO_FILTERS
) -> list[Bar]:
    dimension = _dimension(by, keys)
    # Quarter hours, because some zones are not whole hours from UTC.
    rows = db.execute(
        "SELECT quarter * 900,"
        f" {dimension.label}, imported, cost, tokens FROM ("
        "SELECT CAST(at / 900 AS INTEGER) quarter, key, day,"
        f" flags & {Flag.IMPORTED} > 0 imported, sum(cost_nano) cost, sum({TOKENS}) tokens"
        f" FROM {entry_rows(dimension.facet, keys)} GROUP BY 1, 2, 4)",
        parameters(DayRange(day, day), keys),
    )
    zone = zone_of(db)
    return [Bar(zone.hour_of(at), *rest) for at, *rest in rows]


def _dimension(by: str | None, keys: Keys) -> Dimension:
    """None is the whole, which like a day can be summed from any facet."""
    if by is None:
        return Dimension(quickest_facet(keys), "NULL")
    return DIMENSIONS[by]._replace(facet=quickest_facet(keys)) if by == DAY else DIMENSIONS[by]
