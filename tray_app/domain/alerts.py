"""Rules that need no set-up. They look at the last minutes of recorded calls, never at imports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from tray_app.domain.entry import Entry, Flag
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.usage import MAIN

WINDOW_S = 600
FAST_FACTOR, LEAST_FAST_NANO, FAST_WITHOUT_NORM_NANO = 3, NANO_PER_USD, 10 * NANO_PER_USD
NORM_WINDOWS = 20
LOOP_RUNS, LOOP_VARIETY, LEAST_LOOP_STEPS, LOOP_FACTOR = 16, 2, 60, 1.5
# Waiting on a background process is meant to repeat.
POLLING_TOOLS = ("process",)
BURST_S, BURST_ERRORS = 300, 5
DEAD_CACHE_CALLS, DEAD_HIT, USUAL_HIT, CACHEABLE_TOKENS = 8, 0.1, 0.5, 4096


class Alert(NamedTuple):
    kind: str
    subject: str
    """What it is about. A snooze covers every alert of one kind and subject."""
    occasion: str
    """One alert fires for each kind, subject and occasion."""
    session: int | None
    facts: Mapping[str, Any]
    at: float = 0
    id: int = 0
    snoozed_until: float = 0


class Pace(NamedTuple):
    """Spend in ten minutes."""

    usual_nano: int
    high_nano: int

    @classmethod
    def of(cls, windows: Sequence[int]) -> "Pace | None":
        if len(windows) < NORM_WINDOWS:
            return None
        ordered = sorted(windows)
        return cls(ordered[len(ordered) // 2], ordered[len(ordered) * 99 // 100])


class Norm(NamedTuple):
    """The user's own last 30 days."""

    pace: Pace | None
    job_paces: Mapping[str, Pace | None]
    most_steps: int


class RecentCalls(NamedTuple):
    now: float
    calls: Mapping[int, Sequence[Entry]]
    """By session, oldest first."""
    tool_runs: Mapping[int, Sequence[tuple[str | None, int]]]
    """Each run's tool and the fingerprint of its arguments. None ends a turn."""
    jobs: Mapping[int, str]
    models: Mapping[int, str]
    kinds: Mapping[int | None, str]
    """Of each quote."""
    route_hits: Mapping[int, float]
    """Each route's cache hit before these calls."""


def fast_spend(recent_calls: RecentCalls, norm: Norm) -> Iterator[Alert]:
    spent: Counter[int | str] = Counter()
    newest = {}
    for session, calls in recent_calls.calls.items():
        spender = recent_calls.jobs.get(session) or session
        spent[spender] += sum(
            call.cost.cost_nano for call in calls if call.at > recent_calls.now - WINDOW_S
        )
        newest[spender] = session
    for spender, cost_nano in spent.items():
        pace = (norm.job_paces.get(spender) if isinstance(spender, str) else None) or norm.pace
        limit = (
            max(LEAST_FAST_NANO, FAST_FACTOR * pace.high_nano) if pace else FAST_WITHOUT_NORM_NANO
        )
        if cost_nano >= limit:
            facts = {"cost_nano": cost_nano, "times": pace and round(cost_nano / pace.usual_nano)}
            yield Alert(
                "fast_spend",
                str(spender),
                _today(recent_calls, newest[spender]),
                newest[spender],
                facts,
            )


def looping_turn(recent_calls: RecentCalls, norm: Norm) -> Iterator[Alert]:
    for session, calls in recent_calls.calls.items():
        steps = next(
            (call.request.step or 0 for call in reversed(calls) if call.purpose == MAIN), 0
        )
        runs = list(recent_calls.tool_runs.get(session, ()))
        while runs and runs[-1][0] is None:
            runs.pop()
        last = runs[-LOOP_RUNS:]
        is_repeating = len(last) == LOOP_RUNS and len(set(last)) <= LOOP_VARIETY
        is_repeating &= all(tool and mark and tool not in POLLING_TOOLS for tool, mark in last)
        if is_repeating or steps >= max(LEAST_LOOP_STEPS, LOOP_FACTOR * norm.most_steps):
            facts = {"steps": steps, "cost_nano": sum(call.cost.cost_nano for call in calls)}
            yield Alert("loop", str(session), _today(recent_calls, session), session, facts)


def paid_fallback(recent_calls: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    """A user changes model between turns. Hermes falls back within one."""
    for session, calls in recent_calls.calls.items():
        for before, after in pairwise(call for call in calls if call.purpose == MAIN):
            was_free = (
                recent_calls.kinds.get(before.quote) in ("plan", "local")
                and not before.cost.cost_nano
            )
            within_turn = before.flags & Flag.FAILED or (after.request.step or 0) > 1
            if was_free and within_turn and after.cost.cost_nano and before.route != after.route:
                models = {
                    "from": recent_calls.models[before.route],
                    "to": recent_calls.models[after.route],
                }
                facts = {**models, "cost_nano": after.cost.cost_nano}
                yield Alert("fallback", str(session), str(after.day), session, facts)


def error_burst(recent_calls: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    by_route: defaultdict[int, list[Entry]] = defaultdict(list)
    for calls in recent_calls.calls.values():
        for call in calls:
            if call.at > recent_calls.now - BURST_S:
                by_route[call.route].append(call)
    for route, calls in by_route.items():
        failed = [call for call in calls if call.flags & Flag.FAILED]
        if len(failed) >= BURST_ERRORS and 2 * len(failed) >= len(calls):
            limited = sum(call.request.http_status == 429 for call in failed)
            facts = {
                "errors": len(failed),
                "rate_limits": limited,
                "model": recent_calls.models[route],
            }
            yield Alert("errors", str(route), str(failed[-1].day), failed[-1].session, facts)


def dead_cache(recent_calls: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    for session, calls in recent_calls.calls.items():
        main = [call for call in calls if call.purpose == MAIN and call.usage.prompt_tokens]
        last = main[-DEAD_CACHE_CALLS:]
        missed = [
            call
            for call in last
            if call.usage.prompt_tokens >= CACHEABLE_TOKENS
            and call.usage.cache_read_tokens < DEAD_HIT * call.usage.prompt_tokens
            and recent_calls.route_hits.get(call.route, 0) >= USUAL_HIT
        ]
        if len(missed) == DEAD_CACHE_CALLS:
            facts = {"calls": len(missed), "model": recent_calls.models[last[-1].route]}
            facts["cost_nano"] = sum(call.cost.cost_nano for call in missed)
            yield Alert("cache", str(last[-1].route), _today(recent_calls, session), session, facts)


RULES: tuple[Callable[[RecentCalls, Norm], Iterator[Alert]], ...] = (
    fast_spend,
    looping_turn,
    paid_fallback,
    error_burst,
    dead_cache,
)


def _today(recent_calls: RecentCalls, session: int) -> str:
    return str(recent_calls.calls[session][-1].day)
