"""Stored routes, quotes and rules."""

import json
import sqlite3
from typing import Any

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.prices import Quote, Rates, RouteRule
from tray_app.domain.totals import Sums, Totals
from tray_app.domain.usage import Route
from tray_app.ledger.facets import ROUTE
from tray_app.ledger.sql import SUMS


def routes(db: sqlite3.Connection, *, only_charging: bool = False) -> dict[int, Route]:
    query = "SELECT id, provider, endpoint, model, inferred FROM routes WHERE charges >= ?"
    return {r[0]: Route(r[1], r[2], r[3], bool(r[4])) for r in db.execute(query, (only_charging,))}


def quote(db: sqlite3.Connection, key: int) -> Quote:
    (text,) = db.execute("SELECT quote FROM quotes WHERE id = ?", (key,)).fetchone()
    kind, rates, *rest = json.loads(text)
    return Quote(kind, Rates(*rates) if rates else None, *rest)


def rules(db: sqlite3.Connection) -> list[RouteRule]:
    return list(map(RouteRule._make, db.execute("SELECT * FROM rules")))


def remembered_rates(db: sqlite3.Connection) -> list[tuple[str, str, str, Any]]:
    return [(*row[:3], json.loads(row[3])) for row in db.execute("SELECT * FROM remembered_rates")]


def route_totals(db: sqlite3.Connection, days: DayRange) -> dict[int, Totals]:
    sums: dict[int, list[Sums]] = {}
    for row in db.execute(
        f"SELECT key, flags, {SUMS} FROM rollups WHERE facet = {ROUTE.id}"
        " AND day BETWEEN ? AND ? GROUP BY key, flags",
        days,
    ):
        sums.setdefault(row[0], []).append(row[1:])
    return {route: Totals.of(rows) for route, rows in sums.items()}


def unpriced_routes(db: sqlite3.Connection) -> list[int]:
    query = f"SELECT DISTINCT key FROM rollups WHERE facet = {ROUTE.id} AND flags & {Flag.UNPRICED}"
    return [row[0] for row in db.execute(query)]
