"""Stored budgets, and the use that counts towards them."""

import sqlite3
from collections.abc import Sequence

from tray_app.domain.budgets import Budget
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.totals import Totals
from tray_app.ledger.read import scoped
from tray_app.ledger.read.agents import Member, totals_of_conversations
from tray_app.ledger.read.scoped import Keys
from tray_app.ledger.rows import SELECT_SUMS, fetch, totals_by_key
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction


def stored_budgets(db: sqlite3.Connection) -> list[Budget]:
    query = 'SELECT period, scope, target, unit, amount "limit", stops FROM budgets'
    return [budget._replace(stops=bool(budget.stops)) for budget in fetch(db, Budget, query)]


def save_budget(transaction: Transaction, budget: Budget) -> None:
    transaction.db.execute(
        "REPLACE INTO budgets (period, scope, target, unit, amount, stops)"
        " VALUES (:period, :scope, :target, :unit, :limit, :stops)",
        budget._asdict(),
    )


def remove_budget(transaction: Transaction, budget: Budget) -> None:
    transaction.db.execute(
        "DELETE FROM budgets"
        " WHERE period = :period AND scope = :scope AND target = :target AND unit = :unit",
        budget._asdict(),
    )


def family_totals(
    db: sqlite3.Connection, members: Sequence[Member], keys: Keys
) -> dict[int, Totals]:
    """By root, for the families that have any use with these keys."""
    if keys:
        # By their ids, so that SQLite need not look at every session.
        keys = {**keys, "id": [member.key for member in members]}
        query = (
            f"{SELECT_SUMS}, session FROM entries WHERE session {among(':scope_id')}"
            f" AND {scoped.entries_test(keys, by_index=False)} GROUP BY session, flags"
        )
        parameters = scoped.parameters(DayRange(), keys)
        totals = totals_by_key(db.execute(query, parameters))
    else:
        totals = totals_of_conversations(db, {member.head for member in members})
    parts: dict[int, list[Totals]] = {}
    for member in members:
        if member.key in totals:
            parts.setdefault(member.root, []).append(totals[member.key])
    return {root: Totals.merged(found) for root, found in parts.items()}


def last_spender(
    db: sqlite3.Connection, days: DayRange, keys: Keys, watching_since: float
) -> int | None:
    """The session of the scope's latest entry that is not imported history."""
    row = db.execute(
        f"SELECT session FROM entries WHERE {scoped.entries_test(keys)}"
        f" AND (NOT flags & {Flag.IMPORTED} OR at > :since) ORDER BY day DESC, id DESC LIMIT 1",
        {**scoped.parameters(days, keys), "since": watching_since},
    ).fetchone()
    return row[0] if row else None
