"""Rules that need no set-up. They look at the last minutes of recorded calls, never at imports."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from http import HTTPStatus
from itertools import pairwise
from typing import Any, NamedTuple

from tray_app.domain.budgets import Budget
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.prices import LOCAL, NANO_PER_USD, PLAN
from tray_app.domain.usage import MAIN

LOOKS_BACK_S = 900
WINDOW_S = 600
NORM_WINDOWS = 20
FAST_FACTOR = 3
LEAST_FAST_NANO = NANO_PER_USD
FAST_WITHOUT_NORM_NANO = 10 * NANO_PER_USD

LOOP_RUNS = 16
LOOP_VARIETY = 2
LEAST_LOOP_STEPS = 60
LOOP_FACTOR = 1.5
# Waiting on a background process is meant to repeat.
POLLING_TOOLS = ("process",)

BURST_S = 300
BURST_ERRORS = 5

DEAD_CACHE_CALLS = 8
DEAD_HIT = 0.1
USUAL_HIT = 0.5
CACHEABLE_TOKENS = 4096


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
    ends_at: float | None = None
    """When its cause ended, or will unless more happens. None while that is open."""
    dismissed_at: float | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.kind, self.subject, self.occasion

    @property
    def budget(self) -> Budget:
        """Of a budget's alert."""
        return Budget(
            **{field: self.facts[field] for field in Budget._fields if field in self.facts}
        )

    def has_ended(self, now: float) -> bool:
        return self.ends_at is not None and self.ends_at <= now

    def is_current(self, now: float) -> bool:
        return not (self.has_ended(now) or self.dismissed_at or self.snoozed_until > now)


class SpendingWindow(NamedTuple):
    """Ten minutes of one session."""

    job: str
    cost_nano: int
    furthest_step: int


class Pace(NamedTuple):
    """Spend in ten minutes."""

    usual_nano: int
    high_nano: int

    @classmethod
    def of(cls, costs_nano: Sequence[int]) -> "Pace | None":
        if len(costs_nano) < NORM_WINDOWS:
            return None
        ordered = sorted(costs_nano)
        return cls(
            usual_nano=ordered[len(ordered) // 2], high_nano=ordered[len(ordered) * 99 // 100]
        )


class Norm(NamedTuple):
    """The user's own last 30 days."""

    pace: Pace | None
    job_paces: Mapping[str, Pace | None]
    most_steps: int

    @classmethod
    def of(cls, windows: Sequence[SpendingWindow]) -> "Norm":
        paid = [window for window in windows if window.cost_nano > 0]
        by_job: defaultdict[str, list[int]] = defaultdict(list)
        for window in paid:
            by_job[window.job].append(window.cost_nano)
        return cls(
            pace=Pace.of([window.cost_nano for window in paid]),
            job_paces={job: Pace.of(costs_nano) for job, costs_nano in by_job.items()},
            most_steps=max((window.furthest_step for window in windows), default=0),
        )


class ToolRun(NamedTuple):
    tool: str | None
    """None marks the end of a turn."""
    fingerprint: int
    """Of the arguments; 0 if they are unknown."""


class RecentCalls(NamedTuple):
    now: float
    calls: Mapping[int, Sequence[Entry]]
    """By session, oldest first."""
    tool_runs: Mapping[int, Sequence[ToolRun]]
    """By session, oldest first."""
    jobs: Mapping[int, str]
    """By session."""
    models: Mapping[int, str]
    """By route."""
    quote_kinds: Mapping[int | None, str]
    route_hits: Mapping[int, float]
    """Each route's cache hit before these calls."""

    def last_day(self, session: int) -> str:
        return str(self.calls[session][-1].day)


def fast_spend(recent: RecentCalls, norm: Norm) -> Iterator[Alert]:
    """The runs of one cron job count as one spender."""
    spent: Counter[int | str] = Counter()
    newest_session = {}
    for session, calls in recent.calls.items():
        spender = recent.jobs.get(session) or session
        spent[spender] += _cost_nano([call for call in calls if call.at > recent.now - WINDOW_S])
        newest_session[spender] = session
    for spender, cost_nano in spent.items():
        job_pace = norm.job_paces.get(spender) if isinstance(spender, str) else None
        pace = job_pace or norm.pace
        if cost_nano >= _fast_limit_nano(pace):
            times = round(cost_nano / pace.usual_nano) if pace else None
            yield Alert(
                kind="fast_spend",
                subject=str(spender),
                occasion=recent.last_day(newest_session[spender]),
                session=newest_session[spender],
                facts={"cost_nano": cost_nano, "times": times},
            )


def _fast_limit_nano(pace: Pace | None) -> int:
    if pace is None:
        return FAST_WITHOUT_NORM_NANO
    return max(LEAST_FAST_NANO, FAST_FACTOR * pace.high_nano)


def looping_turn(recent: RecentCalls, norm: Norm) -> Iterator[Alert]:
    step_limit = max(LEAST_LOOP_STEPS, LOOP_FACTOR * norm.most_steps)
    for session, calls in recent.calls.items():
        main = _main_calls(calls)
        steps = (main[-1].request.step or 0) if main else 0
        if steps >= step_limit or _is_repeating(recent.tool_runs.get(session, ())):
            yield Alert(
                kind="loop",
                subject=str(session),
                occasion=recent.last_day(session),
                session=session,
                facts={"steps": steps, "cost_nano": _cost_nano(calls)},
            )


def _is_repeating(tool_runs: Sequence[ToolRun]) -> bool:
    runs = list(tool_runs)
    while runs and runs[-1].tool is None:
        runs.pop()
    last = runs[-LOOP_RUNS:]
    return (
        len(last) == LOOP_RUNS
        and len(set(last)) <= LOOP_VARIETY
        and all(run.tool and run.fingerprint and run.tool not in POLLING_TOOLS for run in last)
    )


def paid_fallback(recent: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    """A user changes model between turns. Hermes falls back within one."""
    for session, calls in recent.calls.items():
        for before, after in pairwise(_main_calls(calls)):
            kind = recent.quote_kinds.get(before.quote)
            was_free = kind in (PLAN, LOCAL) and not before.cost.cost_nano
            within_turn = before.flags & Flag.FAILED or (after.request.step or 0) > 1
            if was_free and within_turn and after.cost.cost_nano and before.route != after.route:
                yield Alert(
                    kind="fallback",
                    subject=str(session),
                    occasion=str(after.day),
                    session=session,
                    facts={
                        "from": recent.models[before.route],
                        "to": recent.models[after.route],
                        "cost_nano": after.cost.cost_nano,
                    },
                )


def error_burst(recent: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    by_route: defaultdict[int, list[Entry]] = defaultdict(list)
    for calls in recent.calls.values():
        for call in calls:
            if call.at > recent.now - BURST_S:
                by_route[call.route].append(call)
    for route, calls in by_route.items():
        failed = [call for call in calls if call.flags & Flag.FAILED]
        if len(failed) >= BURST_ERRORS and 2 * len(failed) >= len(calls):
            statuses = [call.request.http_status for call in failed]
            yield Alert(
                kind="errors",
                subject=str(route),
                occasion=str(failed[-1].day),
                session=failed[-1].session,
                facts={
                    "errors": len(failed),
                    "rate_limits": statuses.count(HTTPStatus.TOO_MANY_REQUESTS),
                    "model": recent.models[route],
                },
            )


def dead_cache(recent: RecentCalls, _norm: Norm) -> Iterator[Alert]:
    for session, calls in recent.calls.items():
        prompted = [call for call in _main_calls(calls) if call.usage.prompt_tokens]
        missed = [
            call
            for call in prompted[-DEAD_CACHE_CALLS:]
            if call.usage.prompt_tokens >= CACHEABLE_TOKENS
            and call.usage.cache_read_tokens < DEAD_HIT * call.usage.prompt_tokens
            and recent.route_hits.get(call.route, 0) >= USUAL_HIT
        ]
        if len(missed) == DEAD_CACHE_CALLS:
            route = missed[-1].route
            yield Alert(
                kind="cache",
                subject=str(route),
                occasion=recent.last_day(session),
                session=session,
                facts={
                    "calls": len(missed),
                    "model": recent.models[route],
                    "cost_nano": _cost_nano(missed),
                },
            )


RULES: tuple[Callable[[RecentCalls, Norm], Iterator[Alert]], ...] = (
    fast_spend,
    looping_turn,
    paid_fallback,
    error_burst,
    dead_cache,
)


def end_of(alert: Alert, recent: RecentCalls) -> float:
    """When a rule's alert is over, unless its session calls again."""
    assert alert.session is not None
    last_call_at, runs = recent.calls[alert.session][-1].at, recent.tool_runs[alert.session]
    if alert.kind == "loop" and runs and runs[-1].tool is None:
        return last_call_at
    return last_call_at + {"errors": BURST_S, "fast_spend": WINDOW_S}.get(alert.kind, LOOKS_BACK_S)


def _main_calls(calls: Sequence[Entry]) -> list[Entry]:
    return [call for call in calls if call.purpose == MAIN]


def _cost_nano(calls: Sequence[Entry]) -> int:
    return sum(call.cost.cost_nano for call in calls)
