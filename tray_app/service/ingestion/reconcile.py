"""Keeps each session's imported entries equal to Hermes' totals less the recorded calls."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.copies import Copy, combined, may_have_forked, with_reading
from tray_app.domain.entry import Entry, Flag, Request, Timing
from tray_app.domain.remainder import (
    MESSAGE_LAG_S,
    NOTHING,
    Account,
    Mark,
    remainders,
    spread,
    total_of,
)
from tray_app.domain.usage import REVIEW, Counts
from tray_app.domain.zone import Zone
from tray_app.hermes.state_db import SessionTotals, Span, StateDb
from tray_app.ledger.read import prices
from tray_app.ledger.write.copies import (
    Booked,
    booked_calls,
    load_copies,
    note_surplus,
    save_copies,
    unsettle,
)
from tray_app.ledger.write.sessions import note_sessions
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.ingestion.bookkeeper import Bookkeeper

SETTLE_S = 5
SHORT_SPAN_S = 3600


class _Growth(NamedTuple):
    session: int
    mark: Mark
    counts: Counts
    booked: Booked | None
    span: Span | None
    """Where to look for the answers that it is spread over."""


class Reconciler:
    """Lives for one transaction."""

    def __init__(
        self,
        transaction: Transaction,
        bookkeeper: Bookkeeper,
        state: StateDb | None,
        long_cache_configured: Callable[[], bool],
        now: float,
    ) -> None:
        self._transaction = transaction
        self._bookkeeper = bookkeeper
        self._state = state
        self._long_cache_configured = long_cache_configured
        self._now = now
        self._zone = transaction.zone
        self._session_ids: dict[int, str] = {}
        self._added: list[Entry] = []

    def take(
        self,
        home: int,
        readings: Sequence[SessionTotals],
        changed_at: float,
        gives_way: Container[int],
    ) -> None:
        """`changed_at` dates growth for which Hermes gives no time."""
        transaction, route_key = self._transaction, self._bookkeeper.route_key
        facts = [reading.facts for reading in readings]
        keys = note_sessions(transaction, home, facts, overrule=True, gives_way=gives_way)
        self._session_ids = {key: session_id for session_id, key in keys.items()}
        stored = load_copies(transaction, keys.values())
        changed, touched = {}, []
        for session, totals in readings:
            key = keys[session.session_id]
            read = Copy(key, home, session.started_at, [t.mark(route_key(t.route)) for t in totals])
            if key not in stored:
                changed[key] = [read]
            elif (copies := with_reading(stored[key], read, changed_at)) != stored[key]:
                changed[key] = copies
                if last_at := max(copy.last_at for copy in copies):
                    touched.append(session._replace(last_at=last_at))
        if touched:
            note_sessions(transaction, home, touched, overrule=True)
        self.settle(changed)
        # Copies that differ are compared once every home has been read.
        unsettle(transaction, [key for key, copies in changed.items() if may_have_forked(copies)])

    def settle(self, copies_by_session: Mapping[int, Sequence[Copy]]) -> None:
        transaction = self._transaction
        booked_by_session = booked_calls(transaction, copies_by_session)
        pieces: dict[int, dict[Account, dict[int, Entry]]] = {}
        for key, piece in transaction.of_sessions(copies_by_session, Flag.IMPORTED).items():
            by_account = pieces.setdefault(piece.session, {})
            by_account.setdefault(Account(piece.purpose, piece.route), {})[key] = piece
        waiting, growths, surplus = [], [], {}
        for session, copies in copies_by_session.items():
            accounts, booked = combined(copies), booked_by_session.get(session)
            due = {account: mark.counts for account, mark in accounts.items()}
            if booked:
                surplus[session] = (
                    total_of(booked.surely.values()).tokens - total_of(due.values()).tokens
                )
                due = remainders(due, booked.surely, booked.maybe)
            for account, held in pieces.get(session, {}).items():
                counts = total_of(piece.counts for piece in held.values())
                excess = counts.beyond(due.get(account, NOTHING))
                due[account] = due.get(account, NOTHING).beyond(counts)
                if any(excess) and booked and self._is_unsettled(booked, held):
                    waiting.append(session)
                elif any(excess):
                    self._shrink(held, excess)
            for account, growth in due.items():
                # Hermes 0.22 counts a review that the brake refused as a call with no tokens.
                if growth.usage.total_tokens or (growth.calls and account.purpose != REVIEW):
                    mark = accounts[account]
                    held = pieces.get(session, {}).get(account, {})
                    span = (
                        self._span(session, mark, held.values())
                        if booked or not _is_brief(mark, self._zone)
                        else None
                    )
                    growths.append(_Growth(session, mark, growth, booked, span))
        spans = [growth.span for growth in growths if growth.span]
        answered = self._state.answer_times(spans) if self._state else {}
        for grown in growths:
            self._grow(grown, answered.get(grown.span, []) if grown.span else [])
        transaction.add(self._added)
        save_copies(transaction, copies_by_session)
        note_surplus(transaction, {key: tokens for key, tokens in surplus.items() if tokens > 0})
        unsettle(transaction, waiting)

    def _is_unsettled(self, booked: Booked, held: Mapping[int, Entry]) -> bool:
        """A call that Hermes has yet to book must not take the place of older history."""
        is_fresh = abs(self._now - booked.last_at) < SETTLE_S
        return is_fresh and max(piece.at for piece in held.values()) < booked.last_at - 60

    def _shrink(self, held: Mapping[int, Entry], excess: Counts) -> None:
        for key, piece in reversed(list(held.items())):
            if not any(excess):
                break
            had = piece.counts
            left, excess = had.beyond(excess), excess.beyond(had)
            if not any(left):
                self._transaction.remove([key])
            elif left != had:
                quote = prices.quote(self._transaction.db, piece.quote or 0)
                smaller = piece._replace(calls=left.calls, usage=left.usage)
                self._transaction.replace({key: self._bookkeeper.repriced(smaller, quote)})

    def _span(self, session: int, mark: Mark, held: Iterable[Entry]) -> Span | None:
        """It begins after the answers that earlier growth was spread over."""
        if session not in self._session_ids:
            return None
        since = max([mark.first_at - 1, *(piece.at + MESSAGE_LAG_S for piece in held)])
        return Span(self._session_ids[session], since, mark.last_at + MESSAGE_LAG_S)

    def _grow(self, grown: _Growth, answer_times: list[float]) -> None:
        session, mark, growth = grown.session, grown.mark, grown.counts
        bookkeeper, purpose, route, last_at = (
            self._bookkeeper,
            mark.purpose,
            mark.route,
            mark.last_at,
        )
        flags = Flag.IMPORTED | self._known_about(route, growth)
        prompt_tokens = growth.usage.prompt_tokens // (growth.calls or 1)
        pieces, last_day = [(last_at, growth)], self._zone.day_of(last_at)
        if answer_times:
            pieces = spread(growth, _unrecorded_times(answer_times, mark, grown.booked))
        for at, counts in pieces:
            day = last_day if at == last_at else self._zone.day_of(at)
            quote = bookkeeper.quote(route, at, prompt_tokens, flags)
            usage = counts.usage
            priced = bookkeeper.priced(flags, counts.calls, usage, quote)
            self._added.append(
                Entry(
                    session=session,
                    route=route,
                    purpose=purpose,
                    at=at,
                    day=day,
                    flags=priced.flags,
                    calls=counts.calls,
                    usage=usage,
                    cost=priced.cost,
                    quote=priced.quote,
                    timing=Timing(),
                    request=Request(),
                )
            )

    def _known_about(self, route_key: int, growth: Counts) -> int:
        route = self._bookkeeper.routes[route_key]
        # Hermes stores 0 where it was told no reasoning count, as it never is for Claude.
        counted = self._state and self._state.counts_reasoning and "claude" not in route.model
        flags = (
            Flag.REASONING
            if growth.reasoning_tokens or (counted and not route.drops_thinking)
            else 0
        )
        if growth.cache_write_tokens and self._long_cache_configured():
            flags |= Flag.LONG_CACHE
        return (
            flags | Flag.AT_LEAST if route.drops_thinking and not growth.reasoning_tokens else flags
        )


def _is_brief(mark: Mark, zone: Zone) -> bool:
    first_at, last_at = mark.first_at, mark.last_at
    return first_at // 900 == last_at // 900 or (
        last_at - first_at <= SHORT_SPAN_S and zone.day_of(first_at) == zone.day_of(last_at)
    )


def _unrecorded_times(times: list[float], mark: Mark, booked: Booked | None) -> list[float]:
    """When the session's answers came, leaving out the stretch that the bridge recorded."""
    if booked:
        unseen = [t for t in times if not booked.first_at <= t <= booked.last_at + MESSAGE_LAG_S]
        is_side_call = all(mark.purpose != account.purpose for account in booked.surely)
        times = times if is_side_call else unseen
    return [min(at, mark.last_at) for at in times] or [mark.last_at]
