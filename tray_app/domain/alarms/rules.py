"""The alarms. Each judges a conversation together with its subagents."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from http import HTTPStatus
from itertools import pairwise
from typing import NamedTuple, Protocol

from tray_app.domain.alarms.norms import LEAST_NANO, LEAST_STEPS, Norm
from tray_app.domain.alarms.turns import PAUSE_S, Conversation, Member, Turn
from tray_app.domain.alerts import Alert
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.prices import LOCAL, PLAN
from tray_app.domain.usage import MAIN

LOOKS_BACK_S = 900
SPENDING_ENDS_S = 600

LOOP_RUNS = 16
LOOP_VARIETY = 2
# Waiting on a background process is meant to repeat.
POLLING_TOOLS = ("process",)

BURST_S = 300
BURST_ERRORS = 5

DEAD_CACHE_CALLS = 8
DEAD_HIT = 0.1
USUAL_HIT = 0.5
USUAL_HIT_CALLS = 3
CACHEABLE_TOKENS = 4096


class ToolRun(NamedTuple):
    tool: str | None
    """None marks the end of a turn."""
    fingerprint: int
    """Of the arguments; 0 if they are unknown."""


class CacheDay(NamedTuple):
    """One route's use on one day."""

    day: int
    calls: int
    read_tokens: int
    prompt_tokens: int


class Past(Protocol):
    """Costs more to ask than the last minutes do, so a rule asks only when it has a suspect."""

    def norm(self, conversation: Conversation) -> Norm: ...
    def called_normal(self, conversation: Conversation) -> Sequence[Alert]: ...
    def last_alert(self, kind: str, subject: str) -> Alert | None: ...
    def cache_days(self, route: int) -> Sequence[CacheDay]: ...


class RecentCalls(NamedTuple):
    now: float
    calls: Mapping[int, Sequence[Entry]]
    """By session, oldest first."""
    tool_runs: Mapping[int, Sequence[ToolRun]]
    """By session, oldest first."""
    members: Mapping[int, Member]
    """By session."""
    turns: Mapping[int, Turn]
    """The latest of each conversation, by its key. The one that called last comes last."""
    models: Mapping[int, str]
    """By route."""
    quote_kinds: Mapping[int | None, str]

    def turn_of(self, session: int) -> Turn:
        return self.turns[self.members[session].conversation.key]

    def has_ended(self, session: int) -> bool:
        runs = self.tool_runs.get(session)
        return bool(runs and runs[-1].tool is None)


def fast_spend(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    for turn in recent.turns.values():
        if max(turn.cost_nano, turn.stretch_nano) < LEAST_NANO:
            continue
        norm = past.norm(turn.conversation)
        if turn.cost_nano >= norm.turn.alarms_at:
            span, cost_nano, usual = "turn", turn.cost_nano, norm.turn.usual
        elif turn.stretch_nano >= norm.stretch.alarms_at:
            span, cost_nano, usual = "stretch", turn.stretch_nano, norm.stretch.usual
        else:
            continue
        facts = {
            "span": span,
            "cost_nano": cost_nano,
            "times": round(cost_nano / usual) if usual else None,
            "turn_nano": turn.cost_nano,
            "stretch_nano": turn.stretch_nano,
            "steps": turn.steps,
        }
        alert = _too_large("fast_spend", turn, past, facts, turn.last_at + SPENDING_ENDS_S)
        # A turn's spend stays in the stretch, which is no news when the next turn begins.
        told = past.last_alert(alert.kind, alert.subject)
        if told and not told.normal_at and (told.ends_at or 0) > turn.started_at - PAUSE_S:
            is_new_turn_too_large = span == "turn" and told.has_ended(turn.started_at)
            if not is_new_turn_too_large:
                alert = alert._replace(occasion=told.occasion)
        yield alert


def long_turn(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    """For work that costs little or nothing, such as on a plan."""
    for key, turn in recent.turns.items():
        if turn.steps >= LEAST_STEPS and turn.steps >= past.norm(turn.conversation).steps.alarms_at:
            facts = {"steps": turn.steps, "cost_nano": turn.cost_nano}
            ends_at = turn.last_at if recent.has_ended(key) else turn.last_at + LOOKS_BACK_S
            yield _too_large("loop", turn, past, facts, ends_at)


def _too_large(
    kind: str, turn: Turn, past: Past, facts: Mapping[str, object], ends_at: float
) -> Alert:
    """Work that was called normal alarms anew if it outgrows that too."""
    alert = _alert(kind, turn, facts, ends_at)
    taught = [one.occasion for one in past.called_normal(turn.conversation) if one.kind == kind]
    occasion = alert.occasion
    while occasion in taught:
        occasion += "+"
    return alert._replace(occasion=occasion)


def repeating_tool(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    for session, runs in recent.tool_runs.items():
        turn, tool = recent.turn_of(session), _repeated_tool(runs)
        if tool and not _is_normal(past, turn, "loop", tool=tool):
            last_at = recent.calls[session][-1].at
            facts = {"tool": tool, "cost_nano": turn.cost_nano}
            ends_at = last_at if recent.has_ended(session) else last_at + LOOKS_BACK_S
            alert = _alert("loop", turn, facts, ends_at)
            yield alert._replace(occasion=f"{alert.occasion} {tool}")


def _repeated_tool(tool_runs: Sequence[ToolRun]) -> str | None:
    """Two that take turns are both named."""
    runs = list(tool_runs)
    while runs and runs[-1].tool is None:
        runs.pop()
    last = runs[-LOOP_RUNS:]
    is_repeating = (
        len(last) == LOOP_RUNS
        and len(set(last)) <= LOOP_VARIETY
        and all(run.tool and run.fingerprint and run.tool not in POLLING_TOOLS for run in last)
    )
    if not is_repeating:
        return None
    return ", ".join(sorted({run.tool for run in last if run.tool}))


def paid_fallback(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    """A user changes model between turns. Hermes falls back within one."""
    for session, calls in recent.calls.items():
        for before, after in pairwise(_main_calls(calls)):
            kind = recent.quote_kinds.get(before.quote)
            was_free = kind in (PLAN, LOCAL) and not before.cost.cost_nano
            within_turn = before.flags & Flag.FAILED or (after.request.step or 0) > 1
            if was_free and within_turn and after.cost.cost_nano and before.route != after.route:
                turn, model = recent.turn_of(session), recent.models[after.route]
                facts = {
                    "from": recent.models[before.route],
                    "to": model,
                    "cost_nano": after.cost.cost_nano,
                }
                if not _is_normal(past, turn, "fallback", to=model):
                    alert = _alert("fallback", turn, facts, calls[-1].at + LOOKS_BACK_S)
                    yield alert._replace(occasion=str(after.day))


def error_burst(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    by_route: defaultdict[int, list[Entry]] = defaultdict(list)
    for calls in recent.calls.values():
        for call in calls:
            if call.at > recent.now - BURST_S:
                by_route[call.route].append(call)
    for route, calls in by_route.items():
        failed = [call for call in calls if call.flags & Flag.FAILED]
        if len(failed) >= BURST_ERRORS and 2 * len(failed) >= len(calls):
            last = max(failed, key=lambda call: call.at)
            turn, model = recent.turn_of(last.session), recent.models[route]
            statuses = [call.request.http_status for call in failed]
            facts = {
                "errors": len(failed),
                "rate_limits": statuses.count(HTTPStatus.TOO_MANY_REQUESTS),
                "model": model,
            }
            if not _is_normal(past, turn, "errors", model=model):
                alert = _alert("errors", turn, facts, last.at + BURST_S)
                yield alert._replace(subject=str(route), occasion=str(last.day))


def dead_cache(recent: RecentCalls, past: Past) -> Iterator[Alert]:
    for session, calls in recent.calls.items():
        prompted = [call for call in _main_calls(calls) if call.usage.prompt_tokens]
        missed = [call for call in prompted[-DEAD_CACHE_CALLS:] if _is_miss(call)]
        if len(missed) < DEAD_CACHE_CALLS or len({call.route for call in missed}) > 1:
            continue
        last = missed[-1]
        turn, model = recent.turn_of(session), recent.models[last.route]
        if _can_hit(last.route, recent, past) and not _is_normal(past, turn, "cache", model=model):
            cost_nano = sum(call.cost.cost_nano for call in missed)
            facts = {"calls": len(missed), "model": model, "cost_nano": cost_nano}
            alert = _alert("cache", turn, facts, calls[-1].at + LOOKS_BACK_S)
            yield alert._replace(subject=str(last.route), occasion=str(last.day))


def _is_miss(call: Entry) -> bool:
    prompt_tokens = call.usage.prompt_tokens
    is_cacheable = prompt_tokens >= CACHEABLE_TOKENS
    return is_cacheable and call.usage.cache_read_tokens < DEAD_HIT * prompt_tokens


def _can_hit(route: int, recent: RecentCalls, past: Past) -> bool:
    """One good day shows it, so neither these misses nor days of them lower the bar."""
    judged = [
        call
        for calls in recent.calls.values()
        for call in calls
        if call.route == route and _is_miss(call)
    ]
    for day in past.cache_days(route):
        left_out = [call.usage.prompt_tokens for call in judged if call.day == day.day]
        is_enough = day.calls - len(left_out) >= USUAL_HIT_CALLS
        if is_enough and 0 < USUAL_HIT * (day.prompt_tokens - sum(left_out)) <= day.read_tokens:
            return True
    return False


RULES: tuple[Callable[[RecentCalls, Past], Iterator[Alert]], ...] = (
    fast_spend,
    long_turn,
    repeating_tool,
    paid_fallback,
    error_burst,
    dead_cache,
)


def _alert(kind: str, turn: Turn, facts: Mapping[str, object], ends_at: float) -> Alert:
    conversation = turn.conversation
    return Alert(
        kind=kind,
        subject=conversation.spender,
        occasion=str(turn.day if conversation.job else turn.started_at),
        session=conversation.key,
        facts={**facts, "work": conversation.work},
        ends_at=ends_at,
    )


def _is_normal(past: Past, turn: Turn, kind: str, **facts: str) -> bool:
    return any(
        alert.kind == kind and facts.items() <= alert.facts.items()
        for alert in past.called_normal(turn.conversation)
    )


def _main_calls(calls: Sequence[Entry]) -> list[Entry]:
    return [call for call in calls if call.purpose == MAIN]
