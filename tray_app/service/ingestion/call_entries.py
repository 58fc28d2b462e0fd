"""Turns recorded calls into ledger entries, and does so again when more is known."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.entry import Entry, Flag, Request, Timing
from tray_app.domain.usage import MAIN, Route, Usage
from tray_app.domain.writer import writer_checksum
from tray_app.hermes.answers import block
from tray_app.hermes.answers.evidence import Counted, Evidence
from tray_app.hermes.records import Call, Supplement
from tray_app.ledger.write import intake
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.ingestion.bookkeeper import Bookkeeper
from tray_app.service.ingestion.kept_answers import KeptAnswers

_FAILED = Counted(Usage(), Flag.FAILED)
_COUNTED_FLAGS = Flag.NO_USAGE | Flag.REASONING | Flag.AT_LEAST | Flag.BOOKED | Flag.MAYBE_BOOKED


class Recorded(NamedTuple):
    call: Call
    evidence: Evidence

    def add(self, supplement: Supplement) -> None:
        call = self.call
        self.evidence.add(supplement)
        call.duration_ms = supplement.duration_ms or call.duration_ms
        if call.ttft_ms is None:
            call.ttft_ms, call.streaming_ms = supplement.ttft_ms, supplement.streaming_ms


class _Reading(NamedTuple):
    asked: Route
    route: int
    counted: Counted
    charge_nano: int | None
    long_cache: bool | None
    is_local_runtime: bool


class CallEntries:
    """Lives for one transaction."""

    def __init__(self, transaction: Transaction, bookkeeper: Bookkeeper) -> None:
        self._transaction = transaction
        self._bookkeeper = bookkeeper
        self._answers = KeptAnswers(transaction)
        self._route_keys: dict[tuple[Route, block.Serving], int] = {}

    def add(
        self,
        calls: Sequence[Recorded],
        sessions: Mapping[str, int],
        long_cache_configured: Callable[[], bool],
    ) -> None:
        transaction = self._transaction
        readings = [
            self._read(evidence, call.route, call.purpose, has_failed=call.outcome == "error")
            for call, evidence in calls
        ]
        self._note_facts(readings)
        entries, zone = [], transaction.zone
        for (call, _evidence), reading in zip(calls, readings, strict=True):
            usage, flags = reading.counted.usage, reading.counted.flags
            flags |= _timed(call.purpose, flags, call.duration_ms)
            if usage.cache_write_tokens and _is_long(reading, call, long_cache_configured):
                flags |= Flag.LONG_CACHE
            quote = self._bookkeeper.quote(reading.route, call.at, usage.prompt_tokens, flags)
            priced = self._bookkeeper.priced(flags, 1, usage, quote, reading.charge_nano)
            timing = Timing(duration_ms=_whole(call.duration_ms))
            if call.outcome in ("ok", "cut"):
                timing = _with_stream_times(timing, call)
            self._note_problem(reading, call.at)
            entries.append(
                Entry(
                    session=sessions[call.session],
                    route=reading.route,
                    purpose=call.purpose,
                    at=call.at,
                    day=zone.day_of(call.at),
                    flags=priced.flags,
                    calls=1,
                    usage=usage,
                    cost=priced.cost,
                    quote=priced.quote,
                    timing=timing,
                    request=Request(
                        http_status=call.http_status,
                        step=call.step,
                        number=call.n,
                        context_limit=call.context_limit,
                        compress_at=call.compress_at,
                        is_first=call.is_first,
                        writer_checksum=writer_checksum(call.writer),
                    ),
                    difference=reading.counted.difference,
                )
            )
        added = dict(zip(transaction.add(entries), calls, strict=True))
        prompts = [(key, bytes(new.call.prompt)) for key, new in added.items() if new.call.prompt]
        intake.add_prompts(transaction, prompts)
        self._answers.save({key: new.evidence for key, new in added.items()})

    def supplement(self, supplement: Supplement, session: int) -> None:
        """For a call that an earlier transaction stored."""
        transaction = self._transaction
        calls = intake.recorded_call(transaction, session, supplement.at, supplement.call)
        for key, old in calls.items():
            duration_ms = _whole(supplement.duration_ms) or old.timing.duration_ms
            timing = old.timing._replace(duration_ms=duration_ms)
            if timing.ttft_ms is None:
                timing = _with_stream_times(timing, supplement)
            entry = old._replace(timing=timing)
            if evidence := self._answers.load(key, 1).get(key):
                evidence.add(supplement)
                self._answers.save({key: evidence})
                reading = self._read_stored(evidence, old)
            else:
                reading = self._read_without_answer(supplement, old)
            entry = self._revised(entry, reading)
            transaction.replace({key: entry} if entry != old else {})

    def reread(self, answers: Mapping[int, Evidence]) -> set[int]:
        """Returns the sessions whose calls changed."""
        readings = {
            key: self._read_stored(answers[key], entry)
            for key, entry in intake.entries_with_keys(self._transaction, answers).items()
        }
        # That may reprice entries, so they are loaded again after it.
        self._note_facts(list(readings.values()))
        changed = {}
        for key, old in intake.entries_with_keys(self._transaction, answers).items():
            self._note_problem(readings[key], old.at)
            if (entry := self._revised(old, readings[key])) != old:
                changed[key] = entry
        self._transaction.replace(changed)
        return {entry.session for entry in changed.values()}

    def _read(
        self, evidence: Evidence, asked: Route, purpose: str, *, has_failed: bool
    ) -> _Reading:
        answer, serving = evidence.block, block.serving_in(evidence.block)
        if (route := self._route_keys.get((asked, serving))) is None:
            served = self._bookkeeper.pricer.answering(asked, serving.model)
            served = served._replace(tier=serving.tier, region=serving.region)
            route = self._route_keys[asked, serving] = self._bookkeeper.route_key(served)
        return _Reading(
            asked=asked,
            route=route,
            counted=_FAILED if has_failed else evidence.counted(asked, purpose),
            charge_nano=block.charge_nano_in(answer, asked),
            long_cache=block.has_long_cache(answer),
            is_local_runtime=serving.is_local_runtime,
        )

    def _read_stored(self, evidence: Evidence, entry: Entry) -> _Reading:
        asked = self._bookkeeper.routes[entry.route].plain._replace(model=evidence.model)
        return self._read(evidence, asked, entry.purpose, has_failed=entry.flags & Flag.FAILED > 0)

    def _read_without_answer(self, supplement: Supplement, entry: Entry) -> _Reading:
        """The call had no usage block, or came from a remote or an earlier release."""
        route = self._bookkeeper.routes[entry.route]
        evidence = Evidence(model=route.model)
        if entry.flags & Flag.REASONING:
            evidence.block = {"usage.reasoning_tokens": entry.usage.reasoning_tokens}
        evidence.add(supplement)
        reading = self._read_stored(evidence, entry)
        # A remote that read the answer knows more than this supplement does.
        if any(entry.difference) or not any(reading.counted.usage):
            counted = Counted(entry.usage, entry.flags & _COUNTED_FLAGS, entry.difference)
            reading = reading._replace(counted=counted)
        return reading._replace(route=entry.route, charge_nano=_charge_of(entry))

    def _revised(self, old: Entry, reading: _Reading) -> Entry:
        """A call keeps its price unless what it was priced on has changed."""
        counted = reading.counted
        flags = old.flags & ~(_COUNTED_FLAGS | Flag.TIMED) | counted.flags
        flags |= _timed(old.purpose, flags, old.timing.duration_ms)
        if reading.long_cache is not None:
            flags = flags | Flag.LONG_CACHE if reading.long_cache else flags & ~Flag.LONG_CACHE
        entry = old._replace(
            route=reading.route, flags=flags, usage=counted.usage, difference=counted.difference
        )
        is_charge_same = (reading.charge_nano or 0) == (_charge_of(old) or 0)
        if is_charge_same and _priced_on(entry) == _priced_on(old):
            return entry
        quote = self._bookkeeper.quote(entry.route, entry.at, entry.usage.prompt_tokens, flags)
        priced = self._bookkeeper.priced(flags, 1, entry.usage, quote, reading.charge_nano)
        return entry._replace(flags=priced.flags, cost=priced.cost, quote=priced.quote)

    def _note_facts(self, readings: Sequence[_Reading]) -> None:
        note_fact = self._bookkeeper.note_fact
        note_fact("is_local_runtime", {r.route for r in readings if r.is_local_runtime})
        note_fact("charges", {r.route for r in readings if r.charge_nano})

    def _note_problem(self, reading: _Reading, at: float) -> None:
        if problem := reading.counted.problem:
            asked = reading.asked
            intake.add_notice(self._transaction, problem, asked.model, asked.provider, at)


def _is_long(reading: _Reading, call: Call, long_cache_configured: Callable[[], bool]) -> bool:
    if reading.long_cache is not None:
        return reading.long_cache
    return call.cache_ttl == "1h" if call.cache_ttl else long_cache_configured()


def _priced_on(entry: Entry) -> tuple[int, Usage, int]:
    return entry.route, entry.usage, entry.flags & Flag.LONG_CACHE


def _charge_of(entry: Entry) -> int | None:
    return entry.cost.cost_nano if entry.flags & Flag.BILLED else None


def _timed(purpose: str, flags: int, duration_ms: float | None) -> int:
    is_timed = purpose == MAIN and duration_ms is not None and not flags & Flag.NO_USAGE
    return Flag.TIMED if is_timed else 0


def _with_stream_times(timing: Timing, record: Call | Supplement) -> Timing:
    return timing._replace(ttft_ms=_whole(record.ttft_ms), streaming_ms=_whole(record.streaming_ms))


def _whole(milliseconds: float | None) -> int | None:
    return None if milliseconds is None else round(milliseconds)
