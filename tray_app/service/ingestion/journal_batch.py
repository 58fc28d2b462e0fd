"""Books a batch of journal records, each exactly once, inside one transaction."""

from collections.abc import Callable, Sequence

import msgspec

from tray_app.domain.entry import Entry, Flag, Request, Timing
from tray_app.domain.event import Event
from tray_app.domain.quotas import quotas_in
from tray_app.domain.session import SUBAGENT, SessionFacts
from tray_app.domain.usage import MAIN, REVIEW, Usage
from tray_app.domain.writer import NumberRuns, Writer
from tray_app.hermes import records
from tray_app.hermes.records import AnyRecord, Call, Supplement
from tray_app.ledger import quotas
from tray_app.ledger.write import copies, intake, merging
from tray_app.ledger.write.sessions import note_sessions
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.ingestion.bookkeeper import Bookkeeper


class JournalBatch:
    def __init__(
        self,
        transaction: Transaction,
        bookkeeper: Bookkeeper,
        home: int,
        long_cache_configured: Callable[[], bool],
    ) -> None:
        self._transaction = transaction
        self._bookkeeper = bookkeeper
        self._home = home
        self._long_cache_configured = long_cache_configured
        self._numbers: dict[str, NumberRuns] = {}
        self._writers: dict[str, Writer] = {}
        self._spans: dict[str, list[AnyRecord]] = {}
        self._facts: list[SessionFacts] = []
        self._calls: dict[tuple[str, int], Call] = {}
        self._supplements: list[Supplement] = []
        self._events: list[records.Tool | records.TurnEnd] = []

    def book(self, batch: Sequence[AnyRecord]) -> None:
        transaction = self._transaction
        last_times: dict[str, float] = {}
        for record in batch:
            if record.writer not in self._numbers:
                self._meet(record.writer)
            if self._numbers[record.writer].take(record.n):
                last_times[record.writer] = record.at
                self._sort(record)
        for name, last_at in last_times.items():
            writer = self._writers[name]._replace(last_at=last_at)
            intake.note_writer(transaction, self._home, writer, self._numbers[name])

        late = [s for s in self._supplements if not self._merge_in_batch(s)]
        facts = [*map(_span, self._spans.values()), *self._facts]
        facts += [SessionFacts(supplement.session) for supplement in late]
        sessions = note_sessions(transaction, self._home, facts, overrule=False)
        self._drop_repeats(sessions)
        self._add_calls(sessions)
        for supplement in late:
            self._merge_late(supplement, sessions[supplement.session])
        intake.add_events(transaction, [_event(e, sessions[e.session]) for e in self._events])
        copies.unsettle(transaction, {sessions[r.session] for r in (*self._calls.values(), *late)})

    def _drop_repeats(self, sessions: dict[str, int]) -> None:
        """A home that is also followed as a remote brings its calls twice."""
        held = merging.calls_that_may_repeat(self._transaction, sessions.values())
        for key, call in list(self._calls.items()) if held else ():
            if (calls := held.get(sessions[call.session])) and calls.has(call.at, call.n):
                del self._calls[key]
        if held:
            known = intake.event_times(self._transaction, held)
            self._events = [e for e in self._events if (sessions[e.session], e.at) not in known]

    def _meet(self, writer: str) -> None:
        self._numbers[writer] = intake.numbers_taken(self._transaction, writer)
        self._writers[writer] = Writer(writer, 0)
        for held in intake.release_supplements(self._transaction, writer):
            self._supplements.append(msgspec.json.decode(held, type=Supplement))

    def _sort(self, record: AnyRecord) -> None:
        match record:
            case Supplement():
                self._supplements.append(record)
                return
            case Call():
                self._calls[record.writer, record.n] = record
            case records.Tool() | records.TurnEnd():
                self._events.append(record)
            case records.TurnStart():
                facts = SessionFacts(record.session, source=record.source, project=record.project)
                self._facts.append(facts)
            case _:
                self._sort_rare(record)
                return
        self._spans.setdefault(record.session, []).append(record)

    def _sort_rare(self, record: AnyRecord) -> None:
        name = record.writer
        match record:
            case records.Subagent():
                closed_at = record.at if record.ended else None
                lineage = SessionFacts(record.session, parent_id=record.parent, link=SUBAGENT)
                self._facts.append(lineage._replace(closed_at=closed_at))
            case records.Close():
                self._facts.append(SessionFacts(record.session, closed_at=record.at))
            case records.Hello():
                process = (record.at, record.pid, record.machine, record.bridge, record.hermes)
                self._writers[name] = Writer(name, 0, *process, self._writers[name].stream_timing)
            case records.StreamTiming():
                self._writers[name] = self._writers[name]._replace(stream_timing=record.available)
            case records.Toolset():
                intake.add_toolset(self._transaction, record.id, bytes(record.sizes))
            case records.Gap():
                kind = "journal_full" if record.reason == "journal_full" else "gap"
                intake.add_notice(self._transaction, kind, record.session, record.place, record.at)

    def _merge_in_batch(self, supplement: Supplement) -> bool:
        call = self._calls.get((supplement.writer, supplement.call))
        if call is not None:
            call.usage = supplement.usage
            call.booked = True
            call.duration_ms = supplement.duration_ms or call.duration_ms
            call.ttft_ms = supplement.ttft_ms if call.ttft_ms is None else call.ttft_ms
        return call is not None

    def _merge_late(self, supplement: Supplement, session: int) -> None:
        if supplement.call not in self._numbers[supplement.writer]:
            held = msgspec.json.encode(supplement)
            intake.hold_supplement(self._transaction, supplement.writer, supplement.call, held)
        stored = intake.recorded_call(self._transaction, session, supplement.at, supplement.call)
        for key, old in stored.items():
            duration_ms = _whole(supplement.duration_ms) or old.timing.duration_ms
            ttft_ms = (
                _whole(supplement.ttft_ms) if old.timing.ttft_ms is None else old.timing.ttft_ms
            )
            entry = old._replace(timing=Timing(duration_ms=duration_ms, ttft_ms=ttft_ms))
            if supplement.usage and any(supplement.usage):
                usage = Usage(*supplement.usage)
                booking = Flag.MAYBE_BOOKED if old.purpose == REVIEW else Flag.BOOKED
                reasoning = usage.reasoning_tokens or old.usage.reasoning_tokens
                flags = old.flags & ~Flag.NO_USAGE | booking | Flag.REASONING * (reasoning > 0)
                flags |= _timed(old.purpose, flags, duration_ms)
                entry = entry._replace(
                    flags=flags, usage=usage._replace(reasoning_tokens=reasoning)
                )
            if entry.usage != old.usage:
                entry = self._bookkeeper.repriced(entry)
            self._transaction.replace({key: entry} if entry != old else {})

    def _add_calls(self, sessions: dict[str, int]) -> None:
        bookkeeper, calls = self._bookkeeper, list(self._calls.values())
        routes = [bookkeeper.route_key(call.route) for call in calls]
        charges = [call.reported.charge_nano if call.reported else None for call in calls]
        bookkeeper.note_charges(r for r, charge in zip(routes, charges, strict=True) if charge)
        entries, zone = [], self._transaction.zone
        for call, route, charge_nano in zip(calls, routes, charges, strict=True):
            usage, flags = call.counted()
            flags |= self._route_flags(call, route, usage)
            flags |= _timed(call.purpose, flags, call.duration_ms)
            quote = bookkeeper.quote(route, call.at, usage.prompt_tokens, flags)
            priced = bookkeeper.priced(flags, 1, usage, quote, charge_nano)
            ttft_ms = _whole(call.ttft_ms) if call.outcome in ("ok", "cut") else None
            entries.append(
                Entry(
                    session=sessions[call.session],
                    route=route,
                    purpose=call.purpose,
                    at=call.at,
                    day=zone.day_of(call.at),
                    flags=priced.flags,
                    calls=1,
                    usage=usage,
                    cost=priced.cost,
                    quote=priced.quote,
                    timing=Timing(duration_ms=_whole(call.duration_ms), ttft_ms=ttft_ms),
                    request=Request(http_status=call.http_status, step=call.step, number=call.n),
                )
            )
        keys = self._transaction.add(entries)
        prompts = [(key, bytes(c.prompt)) for key, c in zip(keys, calls, strict=True) if c.prompt]
        intake.add_prompts(self._transaction, prompts)
        limited = {
            c.endpoint if c.provider == "custom" else c.provider: c for c in calls if c.limits
        }
        for provider, call in limited.items():
            quotas.save_quotas(self._transaction, quotas_in(call.limits or {}, provider, call.at))

    def _route_flags(self, call: Call, route: int, usage: Usage) -> int:
        flags = 0
        if usage.cache_write_tokens:
            seen = call.cache_ttl
            flags = Flag.LONG_CACHE * (seen == "1h" if seen else self._long_cache_configured())
        if usage.output_tokens and self._bookkeeper.routes[route].drops_thinking:
            flags |= Flag.AT_LEAST * (usage.reasoning_tokens == 0)
        return flags


def _timed(purpose: str, flags: int, duration_ms: float | None) -> int:
    return Flag.TIMED * (purpose == MAIN and duration_ms is not None and not flags & Flag.NO_USAGE)


def _whole(milliseconds: float | None) -> int | None:
    return None if milliseconds is None else round(milliseconds)


def _span(session_records: list[AnyRecord]) -> SessionFacts:
    first, last = (
        min(session_records, key=_start_of),
        max(session_records, key=lambda record: record.at),
    )
    source = next((record.source for record in session_records if isinstance(record, Call)), "")
    return SessionFacts(last.session, _start_of(first), last.at, source, writer=last.writer)


def _start_of(record: AnyRecord) -> float:
    return record.at - (getattr(record, "duration_ms", None) or 0) / 1000


def _event(record: records.Tool | records.TurnEnd, session: int) -> Event:
    if isinstance(record, records.TurnEnd):
        return Event(session=session, at=record.at, tool=None)
    return Event(
        session=session,
        at=record.at,
        tool=record.name,
        duration_ms=round(record.duration_ms),
        failed=record.failed,
        fingerprint=int(record.arguments, 16),
    )
