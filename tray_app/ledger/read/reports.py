"""Totals by dimension and over time, from the rollups."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.totals import Sums, Totals
from tray_app.ledger.facets import DIMENSIONS, HOME, Dimension
from tray_app.ledger.meta import zone_of
from tray_app.ledger.rows import (
    SELECT_SUMS,
    SUMS,
    fetch,
    totals_of,
)
from tray_app.ledger.sql import TOKENS, among


class ReportRow(NamedTuple):
    key: str
    """Empty for calls that have no such label, and for cleared sessions."""
    detail: str
    totals: Totals


class Label(NamedTuple):
    stored_key: object
    """What the `keys` of the queries below are made of."""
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


def total(db: sqlite3.Connection, days: DayRange) -> Totals:
    query = f"{SELECT_SUMS} FROM rollups WHERE facet = {HOME.id} AND day BETWEEN ? AND ?"
    return totals_of(db.execute(f"{query} GROUP BY key, flags", days))


def recorded_days(db: sqlite3.Connection) -> DayRange | None:
    row = db.execute(f"SELECT min(day), max(day) FROM rollups WHERE facet = {HOME.id}").fetchone()
    return None if row[0] is None else DayRange(*row)


def grouped(
    db: sqlite3.Connection, by: str, days: DayRange, keys: Sequence[object] | None = None
) -> list[ReportRow]:
    dimension = DIMENSIONS[by]
    sums: defaultdict[str, list[Sums]] = defaultdict(list)
    details: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for *row, key, detail in db.execute(
        f"{SELECT_SUMS}, {dimension.label}, {dimension.detail}"
        f" FROM rollups WHERE {_within(dimension, keys)} GROUP BY {dimension.group}, flags",
        _parameters(days, keys),
    ):
        sums[key].append(SUMS.read(row))
        details[key][detail] = None
    return [
        ReportRow(key, ", ".join(filter(None, details[key])), Totals.of(rows))
        for key, rows in sums.items()
    ]


def labels(db: sqlite3.Connection, by: str, days: DayRange) -> list[Label]:
    dimension = DIMENSIONS[by]
    rows = db.execute(
        f"SELECT {dimension.group}, {dimension.label}, {dimension.detail}"
        f" FROM rollups WHERE {_within(dimension, None)} GROUP BY {dimension.group}",
        days,
    )
    return [Label(stored_key, key, detail) for stored_key, key, detail in rows]


def total_of(db: sqlite3.Connection, by: str, days: DayRange, keys: Sequence[object]) -> Totals:
    query = f"{SELECT_SUMS} FROM rollups WHERE {_within(DIMENSIONS[by], keys)}"
    return totals_of(db.execute(f"{query} GROUP BY flags", _parameters(days, keys)))


def costliest_sessions(
    db: sqlite3.Connection, days: DayRange, most: int, keys: Sequence[object] | None = None
) -> list[int]:
    rows = db.execute(
        f"SELECT key FROM rollups WHERE {_within(DIMENSIONS['session'], keys)}"
        f" GROUP BY key ORDER BY sum(cost_nano) DESC LIMIT {most:d}",
        _parameters(days, keys),
    )
    return [row[0] for row in rows]


def daily_bars(
    db: sqlite3.Connection, by: str | None, days: DayRange, keys: Sequence[object] | None = None
) -> list[Bar]:
    dimension = DIMENSIONS[by] if by else Dimension(HOME, "NULL")
    return fetch(
        db,
        Bar,
        f"SELECT day slot, {dimension.label} key, flags & {Flag.IMPORTED} > 0 imported, cost_nano,"
        f" {TOKENS} tokens FROM rollups WHERE {_within(dimension, keys)}",
        _parameters(days, keys),
    )


def hourly_bars(
    db: sqlite3.Connection, by: str | None, day: int, keys: Sequence[object] | None = None
) -> list[Bar]:
    dimension = DIMENSIONS[by] if by else Dimension(HOME, "NULL")
    # Quarter hours, because some zones are not whole hours from UTC.
    rows = db.execute(
        "SELECT quarter * 900,"
        f" {dimension.label}, imported, cost, tokens FROM ("
        f"SELECT CAST(at / 900 AS INTEGER) quarter, {dimension.facet.column} key, day,"
        f" flags & {Flag.IMPORTED} > 0 imported, sum(cost_nano) cost, sum({TOKENS}) tokens"
        " FROM entries e JOIN sessions s ON s.id = e.session WHERE day = ?2"
        f" GROUP BY 1, 2, 4) WHERE {_chosen(dimension, keys)}",
        _parameters(DayRange(day, day), keys),
    )
    zone = zone_of(db)
    return [Bar(zone.hour_of(at), *rest) for at, *rest in rows]


def _within(dimension: Dimension, keys: Sequence[object] | None) -> str:
    return f"facet = {dimension.facet.id} AND day BETWEEN ?1 AND ?2 AND {_chosen(dimension, keys)}"


def _chosen(dimension: Dimension, keys: Sequence[object] | None) -> str:
    return "TRUE" if keys is None else f"{dimension.group} {among('?3')}"


def _parameters(days: DayRange, keys: Sequence[object] | None) -> tuple[object, ...]:
    return days if keys is None else (*days, json.dumps(keys))
