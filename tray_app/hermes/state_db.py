"""Reads Hermes' running totals from state.db: read-only, briefly, and never a word of content."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tray_app.domain.remainder import Counts
from tray_app.domain.session import CONTINUATION, SUBAGENT, SessionFacts
from tray_app.domain.usage import MAIN, Route
from tray_app.hermes.endpoints import endpoint_of

CHUNK_ROWS = 128
MAX_TOTAL_TOKENS = 10**11
EARLIEST_TIME, LATEST_TIME = 10**9, 4 * 10**9
_USAGE = "session_model_usage"
_COUNTS = (
    *("api_call_count", "input_tokens", "cache_read_tokens", "cache_write_tokens"),
    *("output_tokens", "reasoning_tokens"),
)
_UNNAMED_PROVIDERS = ("", "auto", "main")


class Total(NamedTuple):
    purpose: str
    route: Route
    itemised: bool
    counts: Counts
    first_at: float
    last_at: float


class SessionTotals(NamedTuple):
    facts: SessionFacts
    totals: list[Total]


class UnreadableState(Exception):
    """Hermes' database, as opposed to the ledger, is locked or damaged."""


class StateDb:
    def __init__(self, path: Path, provider_at: Callable[[str], str]) -> None:
        """`provider_at` names the provider that serves a host."""
        # Without a log and the right to make one, a database in WAL mode opens only as immutable.
        frozen = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
        uri = f"{path.as_uri()}?mode=ro{'&immutable=1' if frozen else ''}"
        try:
            self._db = sqlite3.connect(
                uri, uri=True, timeout=0.25, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise UnreadableState(str(error)) from None
        self._provider_at = provider_at
        self._columns: dict[str, set[str]] = {}
        self._routes: dict[tuple[object, ...], Route] = {}
        self.rejected = 0

    def close(self) -> None:
        self._db.close()

    @property
    def counts_reasoning(self) -> bool:
        """Releases without the usage table leave most reasoning counts at zero."""
        return bool(self._names(_USAGE))

    def changed_chunks(self, known: str) -> tuple[list[int], str]:
        """The chunks of sessions that differ from the digests in `known`, and today's digests."""
        before, digests, changed = json.loads(known), {}, set()
        for table, marks in (
            ("sessions", "max(id), total(started_at), total(ended_at), count(parent_session_id)"),
            (_USAGE, "max(session_id), total(last_seen)"),
        ):
            if not self._names(table):
                continue
            sums = ", ".join(f"total({self._column(table, name)})" for name in _COUNTS)
            query = f"SELECT count(*), {sums}, {marks} FROM {table} WHERE rowid BETWEEN ? AND ?"
            for chunk in self._chunks(table):
                rows = _rows_of(chunk)
                key = f"{table[7:8]}{chunk}"
                digests[key] = zlib.crc32(repr(self._rows(query, rows)[0]).encode())
                if digests[key] == before.get(key):
                    continue
                if table == "sessions":
                    changed.add(chunk)
                elif before:
                    changed.update(self._session_chunks(rows))
        return sorted(changed), json.dumps(digests)

    def sessions(self, chunks: Sequence[int]) -> list[SessionTotals]:
        result = []
        # One transaction: a session's own total and its itemised rows change together.
        self._rows("BEGIN")
        try:
            for chunk in chunks:
                itemised: dict[str, list[Any]] = {}
                for row in self._usage_rows(chunk):
                    itemised.setdefault(row[0], []).append(row)
                for row in self._session_rows(chunk):
                    result.append(self._session(row, itemised.get(row[0], ())))
        finally:
            self._db.rollback()
        return [session for session in result if session.totals or session.facts.link]

    def answer_times(self, session_id: str, after: float, until: float) -> list[float]:
        if not self._names("messages"):
            return []
        rows = self._rows(
            "SELECT DISTINCT timestamp FROM messages WHERE session_id = ? AND timestamp > ?"
            " AND timestamp <= ? AND role = 'assistant' ORDER BY 1",
            (session_id, after, until),
        )
        return [row[0] for row in rows]

    def total_tokens(self) -> int:
        """What Hermes itself counts: every session's own total, and the side calls."""
        total = 0.0
        for table, condition in (("sessions", "1"), (_USAGE, "task != ''")):
            if self._names(table):
                tokens = " + ".join(f"total({self._column(table, n)})" for n in _COUNTS[1:5])
                total += self._rows(f"SELECT {tokens} FROM {table} WHERE {condition}")[0][0]
        return int(total)

    def _rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        try:
            return self._db.execute(query, parameters).fetchall()
        except sqlite3.Error as error:
            raise UnreadableState(str(error)) from None

    def _session(self, row: Sequence[Any], usage_rows: Sequence[Sequence[Any]]) -> SessionTotals:
        session_id, source, project, parent, started, ended, provider, url, model = row[:9]
        parent_ended, parent_reason, counts = row[9], row[10], tuple(row[11:])
        totals: dict[object, Total] = {}
        rest = counts
        for usage in usage_rows:
            purpose, its = usage[1] or MAIN, tuple(usage[7:])
            route = self._route(usage[2], usage[3], usage[4], provider, url, model)
            first, last = usage[5] or started, usage[6] or started
            if not self._is_sane(its, first, last):
                continue
            if purpose == MAIN:
                rest = tuple(map(int.__sub__, rest, its))
            if same := totals.get((purpose, route)):
                its = tuple(map(int.__add__, its, same.counts))
                first, last = min(first, same.first_at), max(last, same.last_at)
            totals[purpose, route] = Total(purpose, route, True, its, first, last)
        if max(rest) > 0 and self._is_sane(counts, started, started):
            last = self._last_answer(session_id) or ended or started
            last = last if started <= last <= LATEST_TIME else started
            route = self._route(provider, url, model, provider, url, model)
            totals[None] = Total(MAIN, route, False, counts, started, last)
        link = self._link(source, started, parent_ended, parent_reason) if parent else ""
        last_at = max([total.last_at for total in totals.values()], default=None)
        facts = SessionFacts(
            session_id,
            started if EARLIEST_TIME <= started <= LATEST_TIME else last_at,
            last_at,
            "" if source == "unknown" else source,
            project,
            parent if link else "",
            link,
            "",
            ended or None,
        )
        return SessionTotals(facts, list(totals.values()))

    def _link(self, source: str, started: float, parent_ended: float, parent_reason: str) -> str:
        if source == SUBAGENT:
            return SUBAGENT
        after_parent = 0 < parent_ended <= started + 1
        if after_parent and parent_reason == "compression":
            return CONTINUATION
        # Older releases give a subagent its parent's source. A branch begins after its parent.
        return "" if after_parent or self.counts_reasoning else SUBAGENT

    def _route(self, *names: str) -> Route:
        if names not in self._routes:
            provider, url, model, main_provider, main_url, main_model = names
            route = Route(provider, endpoint_of(url), model)
            if provider in _UNNAMED_PROVIDERS and not route.endpoint:
                guess = (main_provider, endpoint_of(main_url)) if model == main_model else ("", "")
                route = Route(*guess, model, inferred=True)
            elif provider in _UNNAMED_PROVIDERS:
                shared = route.endpoint == endpoint_of(main_url) and main_provider
                route = route._replace(provider=shared or self._provider_at(route.host) or "custom")
            self._routes[names] = route
        return self._routes[names]

    def _is_sane(self, counts: Counts, first_at: float, last_at: float) -> bool:
        sane = min(counts) >= 0 and max(counts) <= MAX_TOTAL_TOKENS
        sane = sane and first_at >= EARLIEST_TIME and EARLIEST_TIME <= last_at <= LATEST_TIME
        self.rejected += not sane
        return sane

    def _last_answer(self, session_id: str) -> float | None:
        return max(self.answer_times(session_id, 0, LATEST_TIME), default=None)

    def _session_rows(self, chunk: int) -> list[Any]:
        def own(kind: str, *names: str) -> str:
            return self._typed("sessions", "s", kind, names)

        return self._rows(
            f"SELECT {own('TEXT', 'id', 'source', 'cwd', 'parent_session_id')},"
            f" {own('REAL', 'started_at', 'ended_at')},"
            f" {own('TEXT', 'billing_provider', 'billing_base_url', 'model')},"
            f" {self._typed('sessions', 'p', 'REAL', ['ended_at'])}, p.end_reason,"
            f" {own('INTEGER', *_COUNTS)}"
            " FROM sessions s LEFT JOIN sessions p ON p.id = s.parent_session_id"
            " WHERE s.rowid BETWEEN ? AND ?",
            _rows_of(chunk),
        )

    def _usage_rows(self, chunk: int) -> list[Any]:
        if not self._names(_USAGE):
            return []

        def own(kind: str, *names: str) -> str:
            return self._typed(_USAGE, "u", kind, names)

        return self._rows(
            f"SELECT {own('TEXT', 'session_id', 'task', 'billing_provider', 'billing_base_url')},"
            f" {own('TEXT', 'model')}, {own('REAL', 'first_seen', 'last_seen')},"
            f" {own('INTEGER', *_COUNTS)} FROM sessions s"
            f" CROSS JOIN {_USAGE} u ON u.session_id = s.id WHERE s.rowid BETWEEN ? AND ?",
            _rows_of(chunk),
        )

    def _session_chunks(self, usage_rows: tuple[int, int]) -> list[int]:
        rows = self._rows(
            f"SELECT DISTINCT s.rowid / {CHUNK_ROWS} FROM {_USAGE} u"
            " CROSS JOIN sessions s ON s.id = u.session_id WHERE u.rowid BETWEEN ? AND ?",
            usage_rows,
        )
        return [row[0] for row in rows]

    def _chunks(self, table: str) -> list[int]:
        chunks: list[int] = []
        query = f"SELECT min(rowid) / {CHUNK_ROWS} FROM {table} WHERE rowid >= ?"
        start = 0
        while (chunk := self._rows(query, (start,))[0][0]) is not None:
            chunks.append(chunk)
            start = (chunk + 1) * CHUNK_ROWS
        return chunks

    def _names(self, table: str) -> set[str]:
        """Columns differ between releases, and are found by looking."""
        if table not in self._columns:
            rows = self._rows(f"PRAGMA table_info({table})")
            self._columns[table] = {row[1] for row in rows}
        return self._columns[table]

    def _column(self, table: str, name: str, alias: str = "") -> str:
        return f"{alias or table}.{name}" if name in self._names(table) else "NULL"

    def _typed(self, table: str, alias: str, kind: str, names: Sequence[str]) -> str:
        return ", ".join(
            f"CAST(coalesce({self._column(table, name, alias)}, '') AS {kind})" for name in names
        )


def _rows_of(chunk: int) -> tuple[int, int]:
    return chunk * CHUNK_ROWS, (chunk + 1) * CHUNK_ROWS - 1
