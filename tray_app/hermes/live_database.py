"""Queries on a database that another program may be writing, repeated until they come out whole."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import apsw

from tray_app.hermes.snapshot import Snapshot

MOST_AT_ONCE = 256
ATTEMPTS = 25
# Windows denies access to a file for the moment that its deletion takes.
ATTEMPTS_TO_OPEN = 4
PAUSE_S = 0.01

Rows = list[Any]


class UnreadableState(Exception):
    """Hermes' database, as opposed to the ledger, is damaged, forbidden or never at rest."""


class _TornReading(Exception):
    pass


class Query(NamedTuple):
    sql: str
    parameters: Sequence[Any] = ()


class LiveDatabase:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._snapshot: Snapshot | None = None

    def close(self) -> None:
        if self._snapshot:
            self._snapshot.close()
            self._snapshot = None

    def rows(self, query: Query) -> Rows:
        return self.rows_of_each([query])[0]

    def rows_of_each(self, queries: Sequence[Query]) -> list[Rows]:
        return [rows for (rows,) in self.rows_of_groups([[query] for query in queries])]

    def rows_of_groups(self, groups: Sequence[Sequence[Query]]) -> list[list[Rows]]:
        """The queries of one group see the same commit. The busier the writer, the fewer groups
        are read at once, so that they fit between its checkpoints."""
        results: list[list[Rows]] = []
        at_once, failures = MOST_AT_ONCE, 0
        while part := groups[len(results) : len(results) + at_once]:
            try:
                results += self._read(part)
            except (_TornReading, OSError) as error:
                self.close()
                at_once, failures = max(1, len(part) // 4), failures + 1
                if failures >= (ATTEMPTS_TO_OPEN if isinstance(error, OSError) else ATTEMPTS):
                    raise UnreadableState(str(error)) from None
                if len(part) == 1:
                    time.sleep(PAUSE_S)
            else:
                at_once, failures = min(MOST_AT_ONCE, at_once * 2), 0
        return results

    def _read(self, groups: Sequence[Sequence[Query]]) -> list[list[Rows]]:
        snapshot = self._snapshot = self._snapshot or Snapshot(self._path)
        try:
            try:
                return [
                    [snapshot.db.execute(sql, parameters).fetchall() for sql, parameters in group]
                    for group in groups
                ]
            finally:
                # A torn reading can also look like damage.
                if not snapshot.is_intact():
                    raise _TornReading("a write to it is unfinished")
        except (apsw.Error, UnicodeDecodeError) as error:
            raise UnreadableState(str(error)) from None
        finally:
            # Indexing a log is worth saving. Without one, each check rereads every page so far.
            if not snapshot.has_log:
                self.close()
