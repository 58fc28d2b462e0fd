"""The rows of a scope. Its names become stored keys once, and those are bound to queries."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tray_app.domain import name_filter
from tray_app.domain.days import DayRange, parse_day
from tray_app.domain.scope import Only, Scope
from tray_app.ledger.facets import DIMENSIONS, HOME, PURPOSE, ROUTE, Facet
from tray_app.ledger.sql import IN_HISTORY, among

Keys = Mapping[str, Sequence[Any]]
"""The values that pass, by column of `entries` or `sessions`. Any other column is free."""
DAY = "day"
ENTRY_COLUMNS = (DAY, ROUTE.column, PURPOSE.column)


class Condition(NamedTuple):
    sql: str
    parameters: dict[str, object]
    """Named, and each name begins with `scope_`."""


def condition(db: sqlite3.Connection, scope: Scope, table: str = "") -> Condition:
    """For a WHERE on `entries`, which the query may call `table`. It needs no join."""
    keys = stored_keys(db, scope.only)
    return Condition(sql=entries_test(keys, table), parameters=parameters(scope.days, keys))


def stored_keys(db: sqlite3.Connection, only: Only) -> Keys:
    keys: dict[str, list[Any]] = {}
    for by, values in only.items():
        column = DAY if by == DAY else DIMENSIONS[by].facet.column
        meant = set(_meant(db, by, values))
        # Model and provider are both of a route, as profile and host are of a home.
        keys[column] = sorted(meant.intersection(keys.get(column, meant)))
    return keys


def parameters(days: DayRange, keys: Keys) -> dict[str, object]:
    """For each piece of SQL that this module gives."""
    lists = {f"scope_{column}": json.dumps(values) for column, values in keys.items()}
    return {"scope_first": days.first, "scope_last": days.last, **lists}


def entries_test(keys: Keys, table: str = "", *, by_index: bool = True) -> str:
    """Not `by_index` where the query has a narrower way to its rows, which SQLite cannot know."""
    prefix = ("" if by_index else "+") + (f"{table}." if table else "")
    tests = [f"{prefix}day BETWEEN :scope_first AND :scope_last"]
    tests += [prefix + column_test(column) for column in keys if column in ENTRY_COLUMNS]
    if sessions := _sessions_query(keys):
        tests.append(f"{prefix}session IN ({sessions})")
    return " AND ".join(tests)


def sessions_with(db: sqlite3.Connection, keys: Keys) -> list[int] | None:
    """None if any session will do."""
    query = _sessions_query(keys)
    rows = db.execute(query, parameters(DayRange(), keys)) if query else None
    return None if rows is None else [key for (key,) in rows]


def rollups_can_tell(facet: Facet, keys: Keys) -> bool:
    return keys.keys() <= {facet.column, DAY}


def summable_rows(facet: Facet, keys: Keys) -> str:
    """A table with a rollup's columns: the rollups if they can tell, else the entries."""
    if rollups_can_tell(facet, keys):
        tests = [column_test(column, DAY if column == DAY else "key") for column in keys]
        within = " AND ".join([entries_test({}), *tests])
        return f"(SELECT * FROM rollups WHERE facet = {facet.id} AND {within})"
    return entry_rows(facet, keys)


def entry_rows(facet: Facet, keys: Keys) -> str:
    """A table of the entries, with a facet's column as `key`."""
    key = facet.column
    if key not in ENTRY_COLUMNS:
        key = f"(SELECT {key} FROM sessions WHERE sessions.id = entries.session)"
    return f"(SELECT {key} key, * FROM entries WHERE {entries_test(keys)})"


def quickest_facet(keys: Keys) -> Facet:
    """For sums that any facet would give."""
    facets = (dimension.facet for dimension in DIMENSIONS.values())
    return next((facet for facet in facets if facet.column in keys), HOME)


def column_test(column: str, name: str = "") -> str:
    return f"{name or column} {among(f':scope_{column}')}"


def _sessions_query(keys: Keys) -> str:
    tests = [column_test(column) for column in keys if column not in ENTRY_COLUMNS]
    return f"SELECT id FROM sessions WHERE {' AND '.join(tests)}" if tests else ""


def _meant(db: sqlite3.Connection, by: str, values: Sequence[str]) -> Iterator[Any]:
    if by == DAY:
        yield from map(parse_day, values)
    elif by == "session":
        yield from _conversations(db, values)
    else:
        dimension = DIMENSIONS[by]
        used = _keys_in_use(dimension.facet)
        labels = dict(db.execute(f"SELECT key, {dimension.label} FROM ({used})").fetchall())
        for value in values:
            if by == "project" and value:
                yield from name_filter.at_path(value, labels)
            else:
                exact = [key for key, label in labels.items() if label == value]
                yield from exact or name_filter.named(value, labels)


def _keys_in_use(facet: Facet) -> str:
    """Steps from key to key, where DISTINCT would read every day's rollups."""
    least = f"SELECT min(key) FROM rollups WHERE facet = {facet.id}"
    return f"""
        WITH RECURSIVE used (key) AS (
            {least} UNION ALL SELECT ({least} AND key > used.key) FROM used WHERE key IS NOT NULL
        )
        SELECT key FROM used WHERE key IS NOT NULL
    """


def _conversations(db: sqlite3.Connection, ids: Sequence[str]) -> list[int]:
    """The id of any part names the whole. A cleared one has no id."""
    heads = f"SELECT head FROM sessions WHERE session_id {among()}"
    query = f"SELECT id FROM sessions WHERE id IN ({heads}) AND {IN_HISTORY}"
    if "" in ids:
        query += f" UNION SELECT id FROM sessions WHERE ({IN_HISTORY}) IS NOT TRUE"
    return [key for (key,) in db.execute(query, (json.dumps(ids),))]
