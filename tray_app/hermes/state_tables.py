"""Hermes' state.db as tables whose columns vary by release, and which of their rows changed."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

CHUNK_ROWS = 128
USAGE = "session_model_usage"
COUNTS = (
    *("api_call_count", "input_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("output_tokens", "reasoning_tokens"),
)


class UnreadableState(Exception):
    """Hermes' database, as opposed to the ledger, is locked or damaged."""


class StateTables:
    """Read-only."""

    def __init__(self, path: Path) -> None:
        # Without a log and the right to make one, a database in WAL mode opens only as immutable.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        uri = f"{path.as_uri()}?mode=ro{'&immutable=1' if frozen else ''}"
        try:
            self._db = sqlite3.connect(
                uri, uri=True, timeout=0.25, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise UnreadableState(str(error)) from None
        self._columns: dict[str, set[str]] = {}

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        self.rows("BEGIN")
        try:
            yield
        finally:
            self._db.rollback()

    def changed_chunks(self, known: str) -> tuple[list[int], str]:
        """The chunks of sessions that differ from the digests in `known`, and today's digests."""
        before, digests, changed = json.loads(known), {}, set()
        for table, marks in (
            ("sessions", "max(id), total(started_at), total(ended_at), count(parent_session_id)"),
            (USAGE, "max(session_id), total(last_seen)"),
        ):
            if not self.names(table):
                continue
            sums = ", ".join(f"total({self._column(table, name)})" for name in COUNTS)
            query = f"SELECT count(*), {sums}, {marks} FROM {table} WHERE rowid BETWEEN ? AND ?"
            for chunk in self._chunks(table):
                rows = rows_of(chunk)
                key = f"{table[7:8]}{chunk}"
                digests[key] = zlib.crc32(repr(self.rows(query, rows)[0]).encode())
                if digests[key] == before.get(key):
                    continue
                if table == "sessions":
                    changed.add(chunk)
                elif before:
                    changed.update(self._session_chunks(rows))
        return sorted(changed), json.dumps(digests)

    def total_tokens(self) -> int:
        """What Hermes itself counts: every session's own total, and the side calls."""
        total = 0.0
        for table, condition in (("sessions", "1"), (USAGE, "task != ''")):
            if self.names(table):
                tokens = " + ".join(f"total({self._column(table, n)})" for n in COUNTS[1:5])
                total += self.rows(f"SELECT {tokens} FROM {table} WHERE {condition}")[0][0]
        return int(total)

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._db.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            raise UnreadableState(str(error)) from None

    def _session_chunks(self, usage_rows: tuple[int, int]) -> list[int]:
        rows = self.rows(
            f"SELECT DISTINCT s.rowid / {CHUNK_ROWS} FROM {USAGE} u"
            " CROSS JOIN sessions s ON s.id = u.session_id WHERE u.rowid BETWEEN ? AND ?",
            usage_rows,
        )
        return [row[0] for row in rows]

    def _chunks(self, table: str) -> list[int]:
        chunks: list[int] = []
        query = f"SELECT min(rowid) / {CHUNK_ROWS} FROM {table} WHERE rowid >= ?"
        start = 0
        while (chunk := self.rows(query, (start,))[0][0]) is not None:
            chunks.append(chunk)
            start = (chunk + 1) * CHUNK_ROWS
        return chunks

    def names(self, table: str) -> set[str]:
        """Columns differ between releases, and are found by looking."""
        if table not in self._columns:
            rows = self.rows(f"PRAGMA table_info({table})")
            self._columns[table] = {row[1] for row in rows}
        return self._columns[table]

    def _column(self, table: str, name: str, alias: str = "") -> str:
        return f"{alias or table}.{name}" if name in self.names(table) else "NULL"

    def typed(self, table: str, alias: str, kind: str, names: Sequence[str]) -> str:
        return ", ".join(
            f"CAST(coalesce({self._column(table, name, alias)}, '') AS {kind})" for name in names
        )


def rows_of(chunk: int) -> tuple[int, int]:
    return chunk * CHUNK_ROWS, (chunk + 1) * CHUNK_ROWS - 1
