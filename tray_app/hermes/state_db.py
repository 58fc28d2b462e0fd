"""Reads Hermes' running totals from state.db: read-only, briefly, and never a word of content."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tray_app.domain.remainder import Counts
from tray_app.domain.session import CONTINUATION, SUBAGENT, SessionFacts
from tray_app.domain.usage import MAIN, Route
from tray_app.hermes.endpoints import endpoint_of
from tray_app.hermes.records import EARLIEST_TIME, LATEST_TIME
from tray_app.hermes.state_tables import COUNTS, USAGE, StateTables, rows_of

MAX_TOTAL_TOKENS = 10**11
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


class StateDb:
    def __init__(self, tables: StateTables, provider_at: Callable[[str], str]) -> None:
        """`provider_at` names the provider that serves a host."""
        self._tables = tables
        self._provider_at = provider_at
        self._routes: dict[tuple[object, ...], Route] = {}
        self.rejected = 0

    @property
    def counts_reasoning(self) -> bool:
        """Releases without the usage table leave most reasoning counts at zero."""
        return bool(self._tables.names(USAGE))

    def sessions(self, chunks: Sequence[int]) -> list[SessionTotals]:
        result = []
        # One transaction: a session's own total and its itemised rows change together.
        with self._tables.reading():
            for chunk in chunks:
                itemised: dict[str, list[Any]] = {}
                for row in self._usage_rows(chunk):
                    itemised.setdefault(row[0], []).append(row)
                for row in self._session_rows(chunk):
                    result.append(self._session(row, itemised.get(row[0], ())))
        return [session for session in result if session.totals or session.facts.link]

    def answer_times(self, session_id: str, after: float, until: float) -> list[float]:
        if not self._tables.names("messages"):
            return []
        rows = self._tables.rows(
            "SELECT DISTINCT timestamp FROM messages WHERE session_id = ? AND timestamp > ?"
            " AND timestamp <= ? AND role = 'assistant' ORDER BY 1",
            (session_id, after, until),
        )
        return [row[0] for row in rows]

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
            return self._tables.typed("sessions", "s", kind, names)

        return self._tables.rows(
            f"SELECT {own('TEXT', 'id', 'source', 'cwd', 'parent_session_id')},"
            f" {own('REAL', 'started_at', 'ended_at')},"
            f" {own('TEXT', 'billing_provider', 'billing_base_url', 'model')},"
            f" {self._tables.typed('sessions', 'p', 'REAL', ['ended_at'])}, p.end_reason,"
            f" {own('INTEGER', *COUNTS)}"
            " FROM sessions s LEFT JOIN sessions p ON p.id = s.parent_session_id"
            " WHERE s.rowid BETWEEN ? AND ?",
            rows_of(chunk),
        )

    def _usage_rows(self, chunk: int) -> list[Any]:
        if not self._tables.names(USAGE):
            return []

        def own(kind: str, *names: str) -> str:
            return self._tables.typed(USAGE, "u", kind, names)

        return self._tables.rows(
            f"SELECT {own('TEXT', 'session_id', 'task', 'billing_provider', 'billing_base_url')},"
            f" {own('TEXT', 'model')}, {own('REAL', 'first_seen', 'last_seen')},"
            f" {own('INTEGER', *COUNTS)} FROM sessions s"
            f" CROSS JOIN {USAGE} u ON u.session_id = s.id WHERE s.rowid BETWEEN ? AND ?",
            rows_of(chunk),
        )
