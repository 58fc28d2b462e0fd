"""A conversation that is at work or has just finished, with its subagents folded in."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from math import ceil
from typing import NamedTuple

from tray_app.domain import event as events
from tray_app.domain.activity import Activity
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.event import Event
from tray_app.domain.holds import Hold
from tray_app.domain.prices import METERED, Quote, nano_of
from tray_app.domain.session import Session
from tray_app.domain.totals import Totals

NEEDS_YOU, STALLED, WORKING = "needs_you", "stalled", "working"
STOPPED, FAILED, DONE = "stopped", "failed", "done"
BY_URGENCY = (NEEDS_YOU, STALLED, WORKING, STOPPED, FAILED, DONE)
AFTER_A_TURN = {events.FAILED: FAILED, events.INTERRUPTED: STOPPED}

STALLED_AFTER_S = 300
TOOL_STALLED_AFTER_S = 900
# No hook ends a turn after a fatal error. Hermes waits no longer than this before it tries again.
RETRIED_WITHIN_S, REFUSAL_RETRIED_WITHIN_S = 130, 5
REFUSALS = (400, 401, 402, 403, 404)
# Without the bridge's word on turns, a session works for as long as its calls keep coming.
WORKING_AFTER_A_CALL_S = 60
CACHE_LIFE_S, LONG_CACHE_LIFE_S = 300, 3600


class Turn(NamedTuple):
    """The running turn, else the last."""

    started_at: float
    ended_at: float | None
    totals: Totals

    def duration_ms(self, now: float) -> int:
        return max(0, round(1000 * ((self.ended_at or now) - self.started_at)))


class Context(NamedTuple):
    tokens: int
    limit: int | None
    compress_at: int | None
    calls_until_compression: int | None


class Cache(NamedTuple):
    warm_until: float
    warm_call_nano: int | None
    cold_call_nano: int | None
    """What the next prompt costs. None on a plan, a local model or without rates."""


class State(NamedTuple):
    name: str
    since: float
    waiting_for: str = ""
    """With NEEDS_YOU: an approval, a question or a password."""

    @property
    def is_over(self) -> bool:
        return self.name in (DONE, FAILED, STOPPED)


class Agent(NamedTuple):
    session: Session
    state: State
    model: str
    totals: Totals
    family: frozenset[str]
    """The ids of its own sessions and of its subagents'."""
    working_subagents: int
    turn: Turn | None
    context: Context | None
    cache: Cache | None
    activity: Activity | None = None
    """What it is doing this second. Only a running collector hears that."""
    hold: Hold | None = None
    """What keeps its next call from starting."""

    def held_by(self, hold: Hold | None) -> "Agent":
        if hold is None:
            return self
        since = hold.since or (self.state.since if self.state.is_over else self.session.last_at)
        return self._replace(state=State(STOPPED, since), hold=hold, activity=None)

    @property
    def urgency(self) -> tuple[int, float]:
        """Sorts the longest wait first, and otherwise the latest."""
        since = self.state.since
        return BY_URGENCY.index(self.state.name), since if self.state.name == NEEDS_YOU else -since


class Progress(NamedTuple):
    """What the ledger holds of one conversation's latest turn."""

    turn_events: Sequence[Event]
    """From the turn's start on, without tools."""
    last_call: Entry | None
    last_at: float
    is_alive: bool

    def last(self, kind: str) -> Event | None:
        return next((event for event in reversed(self.turn_events) if event.kind == kind), None)

    @property
    def open_wait(self) -> Event | None:
        """Parallel tools can each wait, and are answered in order."""
        waits: list[Event] = []
        for event in self.turn_events:
            if event.kind == events.WAIT_START:
                waits.append(event)
            elif event.kind == events.WAIT_END and waits:
                waits.pop(0)
            elif event.kind == events.TURN_END:
                waits.clear()
        # A call that ends after a wait began shows that the turn has gone on.
        called_at = self.last_call.at if self.last_call else 0
        return next((wait for wait in waits if self.is_alive and wait.at >= called_at), None)


def state_of(
    own: Progress, subagents: Sequence[Progress], activity: Activity | None, now: float
) -> State:
    if waits := [wait for part in (own, *subagents) if (wait := part.open_wait)]:
        longest = min(waits, key=lambda wait: wait.at)
        return State(NEEDS_YOU, longest.at, longest.detail)
    started, ended, call = own.last(events.TURN_START), own.last(events.TURN_END), own.last_call
    helping = [part for part in subagents if is_in_a_turn(part)]
    heard_at = max([own.last_at, *(part.last_at for part in helping)])
    heard_at = max(heard_at, activity.heard_at if activity else 0)
    if ended and not helping and not (call and call.at > ended.at):
        return State(AFTER_A_TURN.get(ended.detail, DONE), ended.at)
    if not own.is_alive:
        return State(FAILED if started and not ended else DONE, own.last_at)
    if call and call.flags & Flag.FAILED and not helping:
        is_refusal = call.request.http_status in REFUSALS
        is_retrying = activity is not None and activity.since > call.at + 1
        patience_s = REFUSAL_RETRIED_WITHIN_S if is_refusal else RETRIED_WITHIN_S
        if now - heard_at > patience_s and not is_retrying:
            return State(FAILED, call.at)
    if not (is_in_a_turn(own) or helping or activity) and now - heard_at > WORKING_AFTER_A_CALL_S:
        return State(DONE, own.last_at)
    is_in_tool = activity is None or bool(activity.tool)
    if now - heard_at > (TOOL_STALLED_AFTER_S if is_in_tool else STALLED_AFTER_S):
        return State(STALLED, heard_at)
    return State(WORKING, started.at if started else own.last_at)


def is_in_a_turn(progress: Progress) -> bool:
    started, ended = progress.last(events.TURN_START), progress.last(events.TURN_END)
    return progress.is_alive and started is not None and ended is None


def context_of(latest_first: Sequence[Entry]) -> Context | None:
    """From a conversation's last answered main calls."""
    if not latest_first:
        return None
    sizes, request = [call.usage.prompt_tokens for call in latest_first], latest_first[0].request
    # Going back, a larger prompt lies before a compression.
    steps = list(takewhile(lambda step: step >= 0, (new - old for new, old in pairwise(sizes))))
    calls_left = None
    if request.compress_at and sum(steps):
        calls_left = max(0, ceil((request.compress_at - sizes[0]) * len(steps) / sum(steps)))
    return Context(
        tokens=sizes[0],
        limit=request.context_limit,
        compress_at=request.compress_at,
        calls_until_compression=calls_left,
    )


def cache_of(latest_first: Sequence[Entry], quote: Quote | None) -> Cache | None:
    """None for a route on which no call has used a cache."""
    same_route = [call for call in latest_first if call.route == latest_first[0].route]
    if not any(c.usage.cache_read_tokens or c.usage.cache_write_tokens for c in same_route):
        return None
    last = same_route[0]
    is_long = any(call.flags & Flag.LONG_CACHE for call in same_route)
    # A cache's time runs from when the request arrived.
    sent_at = last.at - (last.timing.duration_ms or 0) / 1000
    warm_until = sent_at + (LONG_CACHE_LIFE_S if is_long else CACHE_LIFE_S)
    if quote is None or quote.rates is None or quote.kind != METERED:
        return Cache(warm_until=warm_until, warm_call_nano=None, cold_call_nano=None)
    pays_for_writes = any(call.usage.cache_write_tokens for call in same_route)
    fresh_rate = quote.rates.cache_write if pays_for_writes else quote.rates.input
    cached, added = last.usage.prompt_tokens, last.usage.output_tokens
    return Cache(
        warm_until=warm_until,
        warm_call_nano=nano_of(cached * quote.rates.cache_read + added * fresh_rate),
        cold_call_nano=nano_of((cached + added) * fresh_rate),
    )
