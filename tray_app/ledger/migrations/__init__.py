"""Numbered migrations. A released one never changes: the next format adds another."""

import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path


def run_script(name: str, db: sqlite3.Connection) -> None:
    """A statement at a time: `executescript` commits, and a kill could leave half a migration."""
    statement = ""
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    db.execute(statement)


MIGRATIONS: tuple[Callable[[sqlite3.Connection], object], ...] = (
    partial(run_script, "format_1.sql"),
    partial(run_script, "format_2.sql"),
)
