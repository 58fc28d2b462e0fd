"""Reads Hermes' running totals from state.db: read-only, briefly, and never a word of content."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tray_app.domain.remainder import Mark
from tray_app.domain.session import CONTINUATION, SUBAGENT, SessionFacts
from tray_app.domain.usage import MAIN, Counts, Route
from tray_app.domain.zone import EARLIEST_TIME, LATEST_TIME
from tray_app.hermes.endpoints import endpoint_of
from tray_app.hermes.live_database import Query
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

    def mark(self, route: int) -> Mark:
        return Mark(
            purpose=self.purpose,
            route=route,
            itemised=self.itemised,
            counts=self.counts,
            first_at=self.first_at,
            last_at=self.last_at,
        )


class SessionTotals(NamedTuple):
    facts: SessionFacts
    totals: list[Total]


class Span(NamedTuple):
    session_id: str
    after: float
    until: float


class _SessionRow(NamedTuple):
    session_id: str
    source: str
    project: str
    parent: str
    started: float
    ended: float
    provider: str
    url: str
    model: str
    parent_ended: float
    parent_reason: str
    calls: int
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    reasoning_tokens: int

    @property
    def counts(self) -> Counts:
        prompt = (self.input_tokens, self.cache_read_tokens, self.cache_write_tokens)
        return Counts(self.calls, *prompt, self.output_tokens, self.reasoning_tokens)


class _Session(NamedTuple):
    row: _SessionRow
    itemised: list[Total]
    has_rest: bool
    """Its own total holds more than the itemised ones."""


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
        # One group: a session's own total and its itemised rows change together.
        sqls = (self._sessions_sql(), self._usage_sql())
        groups = [[Query(sql, rows_of(chunk)) for sql in sqls] for chunk in chunks]
        sessions = []
        for session_rows, usage_rows in self._tables.rows_of_groups(groups):
            by_session: dict[str, list[Any]] = {}
            for session_id, *usage in usage_rows:
                by_session.setdefault(session_id, []).append(usage)
            for columns in session_rows:
                row = _SessionRow(*columns)
                sessions.append(self._session(row, by_session.get(row.session_id, ())))
        spans = [Span(s.row.session_id, 0, LATEST_TIME) for s in sessions if s.has_rest]
        answered = self.answer_times(spans)
        last_answers = {span.session_id: times[-1] for span, times in answered.items() if times}
        result = [self._totals(s, last_answers.get(s.row.session_id)) for s in sessions]
        return [session for session in result if session.totals or session.facts.link]

    def answer_times(self, spans: Sequence[Span]) -> dict[Span, list[float]]:
        if not self._tables.names("messages"):
            return {}
        sql = (
            "SELECT DISTINCT timestamp FROM messages WHERE session_id = ? AND timestamp > ?"
            " AND timestamp <= ? AND role = 'assistant' ORDER BY 1"
        )
        found = self._tables.rows_of_each([Query(sql, span) for span in spans])
        return {span: [at for (at,) in rows] for span, rows in zip(spans, found, strict=True)}

    def _session(self, row: _SessionRow, usage_rows: Sequence[Sequence[Any]]) -> _Session:
        totals: dict[tuple[str, Route], Total] = {}
        rest = row.counts
        for task, provider, url, model, first_seen, last_seen, *numbers in usage_rows:
            purpose, counts = task or MAIN, Counts(*numbers)
            route = self._route(provider, url, model, row.provider, row.url, row.model)
            first, last = first_seen or row.started, last_seen or row.started
            if not self._is_sane(counts, first, last):
                continue
            if purpose == MAIN:
                rest = rest.beyond(counts)
            if same := totals.get((purpose, route)):
                counts = counts.plus(same.counts)
                first, last = min(first, same.first_at), max(last, same.last_at)
            totals[purpose, route] = Total(purpose, route, True, counts, first, last)
        has_rest = max(rest) > 0 and self._is_sane(row.counts, row.started, row.started)
        return _Session(row, list(totals.values()), has_rest)

    def _totals(self, session: _Session, last_answer: float | None) -> SessionTotals:
        row, totals, started = session.row, session.itemised, session.row.started
        if session.has_rest:
            last = last_answer or row.ended or started
            last = last if started <= last <= LATEST_TIME else started
            names = (row.provider, row.url, row.model)
            route = self._route(*names, *names)
            totals = [*totals, Total(MAIN, route, False, row.counts, started, last)]
        link = ""
        if row.parent:
            link = self._link(row.source, started, row.parent_ended, row.parent_reason)
        last_at = max([total.last_at for total in totals], default=None)
        facts = SessionFacts(
            row.session_id,
            started if EARLIEST_TIME <= started <= LATEST_TIME else last_at,
            last_at,
            "" if row.source == "unknown" else row.source,
            row.project,
            row.parent if link else "",
            link,
            "",
            row.ended or None,
            started_at=started,
        )
        return SessionTotals(facts, totals)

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

    def _sessions_sql(self) -> str:
        def own(kind: str, *names: str) -> str:
            return self._tables.typed("sessions", "s", kind, names)

        return (
            f"SELECT {own('TEXT', 'id', 'source', 'cwd', 'parent_session_id')},"
            f" {own('REAL', 'started_at', 'ended_at')},"
            f" {own('TEXT', 'billing_provider', 'billing_base_url', 'model')},"
            f" {self._tables.typed('sessions', 'p', 'REAL', ['ended_at'])}, p.end_reason,"
            f" {own('INTEGER', *COUNTS)}"
            " FROM sessions s LEFT JOIN sessions p ON p.id = s.parent_session_id"
            " WHERE s.rowid BETWEEN ? AND ?"
        )

    def _usage_sql(self) -> str:
        if not self._tables.names(USAGE):
            return "SELECT ?, ? LIMIT 0"

        def own(kind: str, *names: str) -> str:
            return self._tables.typed(USAGE, "u", kind, names)

        return (
            f"SELECT {own('TEXT', 'session_id', 'task', 'billing_provider', 'billing_base_url')},"
            f" {own('TEXT', 'model')}, {own('REAL', 'first_seen', 'last_seen')},"
            f" {own('INTEGER', *COUNTS)} FROM sessions s"
            f" CROSS JOIN {USAGE} u ON u.session_id = s.id WHERE s.rowid BETWEEN ? AND ?"
        )
