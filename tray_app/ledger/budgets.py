"""Stored budgets."""

import sqlite3

from tray_app.domain.budgets import Budget
from tray_app.ledger.rows import fetch
from tray_app.ledger.write.transaction import Transaction


def stored_budgets(db: sqlite3.Connection) -> list[Budget]:
    return fetch(db, Budget, 'SELECT period, scope, target, unit, amount "limit" FROM budgets')


def save_budget(transaction: Transaction, budget: Budget) -> None:
    transaction.db.execute(
        "REPLACE INTO budgets (period, scope, target, unit, amount)"
        " VALUES (:period, :scope, :target, :unit, :limit)",
        budget._asdict(),
    )


def remove_budget(transaction: Transaction, period: str, scope: str, target: str) -> int:
    query = "DELETE FROM budgets WHERE period = ? AND scope = ? AND target = ?"
    return transaction.db.execute(query, (period, scope, target)).rowcount
