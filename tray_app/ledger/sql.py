"""Fragments of SQL that several queries share."""

import sqlite3
from collections.abc import Sequence
from itertools import chain

from tray_app.domain.entry import Entry

ROWS_A_STEP = 32
ENTRY_COLUMNS = ", ".join(Entry._fields)
MEASURES = (*Entry._fields[6:15], "duration_ms")
SUMS = ", ".join(f"coalesce(sum({measure}), 0)" for measure in MEASURES)
PROMPT_TOKENS = "input_tokens + cache_read_tokens + cache_write_tokens"
TOKENS = f"{PROMPT_TOKENS} + output_tokens"
IN_CONVERSATION = """(
    WITH RECURSIVE part (id) AS (
        SELECT :head
        UNION SELECT s.id FROM part JOIN sessions s ON s.parent = part.id AND s.head = :head
    )
    SELECT id FROM part
)"""
IN_HISTORY = "last_at > cleared_at"


def among(parameter: str = "?") -> str:
    """Tests against a list that is bound as JSON, and so has no limit on its length."""
    return f"IN (SELECT value FROM json_each({parameter}))"


def insert_rows(db: sqlite3.Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> None:
    """`statement` has `{}` after VALUES. Many rows to a step take far less time than one each."""
    if rows:
        one, rest = f"({', '.join('?' * len(rows[0]))})", len(rows) % ROWS_A_STEP
        if rest < len(rows):
            values = chain.from_iterable(rows[: len(rows) - rest])
            steps = zip(*[values] * (ROWS_A_STEP * len(rows[0])), strict=True)
            db.executemany(statement.format(", ".join([one] * ROWS_A_STEP)), steps)
        db.executemany(statement.format(one), rows[len(rows) - rest :])
