"""Routes, quotes, the user's rules and remembered rates."""

import json
from collections.abc import Iterable, Iterator

from tray_app.domain.entry import Entry
from tray_app.domain.prices import Quote, RouteRule
from tray_app.domain.usage import Route
from tray_app.ledger.read.prices import RouteFact
from tray_app.ledger.rows import (
    RowFormat,
    columns_of,
)
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction

_REPRICED_AT_ONCE = 20_000


def route_key(transaction: Transaction, route: Route) -> int:
    columns, values = columns_of(Route), ", ".join("?" * len(route))
    transaction.db.execute(f"INSERT OR IGNORE INTO routes ({columns}) VALUES ({values})", route)
    query = f"SELECT id FROM routes WHERE ({columns}) = ({values})"
    return int(transaction.db.execute(query, route).fetchone()[0])


def quote_key(transaction: Transaction, quote: Quote) -> int:
    text = (json.dumps(quote),)
    transaction.db.execute("INSERT OR IGNORE INTO quotes (quote) VALUES (?)", text)
    return int(transaction.db.execute("SELECT id FROM quotes WHERE quote = ?", text).fetchone()[0])


def note_route_fact(transaction: Transaction, route: int, fact: RouteFact) -> None:
    transaction.db.execute(f"UPDATE routes SET {fact} = 1 WHERE id = ?", (route,))
    _pricing_changed(transaction)


def save_rules(transaction: Transaction, rules: Iterable[RouteRule]) -> None:
    """A rule that says nothing removes the stored one."""
    for rule in rules:
        transaction.db.execute("DELETE FROM rules WHERE provider = ? AND model = ?", rule.target)
        if not rule.says_nothing:
            RowFormat(RouteRule).insert(transaction.db, "rules", [rule])
    _pricing_changed(transaction)


def remember_rate(
    transaction: Transaction, catalogue: str, model: str, as_of: str, periods: object
) -> None:
    row = (catalogue, model, as_of, json.dumps(periods))
    transaction.db.execute("REPLACE INTO remembered_rates VALUES (?, ?, ?, ?)", row)


def entries_on_routes(
    transaction: Transaction, routes: Iterable[int], flags: int
) -> Iterator[dict[int, Entry]]:
    """Batches of the routes' entries that have any of the flags."""
    ids, after = json.dumps([*routes]), 0
    condition = (
        f"id > :after AND flags & {flags} AND route {among(':ids')}"
        f" ORDER BY id LIMIT {_REPRICED_AT_ONCE}"
    )
    while batch := transaction.select(condition, after=after, ids=ids):
        yield batch
        after = max(batch)


def _pricing_changed(transaction: Transaction) -> None:
    transaction.set_meta("pricing_revision", transaction.revision)
