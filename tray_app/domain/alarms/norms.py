"""What is usual for one kind of work, and the size at which it alarms."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from tray_app.domain.alarms.turns import Turn
from tray_app.domain.alerts import Alert
from tray_app.domain.prices import NANO_PER_USD

LEAST_NANO = 4 * NANO_PER_USD
LEAST_STEPS = 150
FACTOR = 3
LEAST_SAMPLES = 3

NOTICED_WITHIN_S = 60
INTERRUPTED_WITHIN_S = 600

HABIT_DAYS = 3
HABIT_FACTOR = 2
# A size can become usual by recurring up to so many times the usual, or the least limit.
REACH = 5
LEAST_REACH = 2.5
LEAST_REACH_WITHOUT_NORM = 5


class Sample(NamedTuple):
    day: int
    size: int


class Limit(NamedTuple):
    usual: int | None
    """Nine in ten are no larger."""
    alarms_at: float

    @classmethod
    def learn(cls, samples: Sequence[Sample], least: int, called_normal: int) -> "Limit":
        """A habit raises the limit but not the reach, so a runaway cannot climb by recurring."""
        sizes = sorted(sample.size for sample in samples if sample.size)
        limit = max(least, FACTOR * called_normal)
        while (usual := _usual(sizes, limit)) and FACTOR * usual > limit:
            limit = FACTOR * usual
        least_reach = least * (LEAST_REACH if usual else LEAST_REACH_WITHOUT_NORM)
        reach = max(REACH * (usual or 0), least_reach, limit)
        habit = _habit(sample for sample in samples if sample.size <= reach)
        return cls(
            usual=max(usual or 0, called_normal, habit if habit >= limit else 0) or None,
            alarms_at=max(limit, HABIT_FACTOR * habit),
        )


def _usual(ordered_sizes: Sequence[int], limit: int) -> int | None:
    count = bisect_left(ordered_sizes, limit)
    return ordered_sizes[(count - 1) * 9 // 10] if count >= LEAST_SAMPLES else None


def _habit(samples: Iterable[Sample]) -> int:
    """The size that was reached on several days."""
    by_day = {sample.day: sample.size for sample in sorted(samples)}
    largest = sorted(by_day.values(), reverse=True)
    return largest[HABIT_DAYS - 1] if len(largest) >= HABIT_DAYS else 0


class Norm(NamedTuple):
    turn: Limit
    stretch: Limit
    steps: Limit

    @classmethod
    def of(cls, turns: Sequence[Turn], called_normal: Sequence[Alert]) -> "Norm":
        def largest(fact: str) -> int:
            return max((alert.facts.get(fact, 0) for alert in called_normal), default=0)

        # One sample for each spender and day: the turns of a runaway stretch would form a ladder.
        stretches = {
            (turn.conversation.spender, turn.day): Sample(turn.day, turn.stretch_nano)
            for turn in sorted(turns, key=lambda turn: turn.stretch_nano)
        }
        costs = [Sample(turn.day, turn.cost_nano) for turn in turns]
        steps = [Sample(turn.day, turn.steps) for turn in turns]
        turn = Limit.learn(costs, LEAST_NANO, largest("turn_nano"))
        stretch = Limit.learn(list(stretches.values()), LEAST_NANO, largest("stretch_nano"))
        return cls(
            turn=turn,
            stretch=stretch._replace(alarms_at=max(stretch.alarms_at, turn.alarms_at)),
            steps=Limit.learn(steps, LEAST_STEPS, largest("steps")),
        )

    def or_wider(self, other: "Norm") -> "Norm":
        alarms_at = attrgetter("alarms_at")
        return Norm(
            turn=max(self.turn, other.turn, key=alarms_at),
            stretch=max(self.stretch, other.stretch, key=alarms_at),
            steps=max(self.steps, other.steps, key=alarms_at),
        )


def is_healthy(turn: Turn, alerts: Iterable[Alert], interrupted_at: Iterable[float]) -> bool:
    """False if the user cut it short, a tool repeated, or its route had errors or a dead cache."""
    if any(turn.started_at <= at <= turn.last_at + INTERRUPTED_WITHIN_S for at in interrupted_at):
        return False
    return not any(
        _is_fault_of(alert, turn)
        for alert in alerts
        if alert.at - NOTICED_WITHIN_S <= turn.last_at
        and turn.started_at <= (alert.ends_at or alert.at)
    )


def _is_fault_of(alert: Alert, turn: Turn) -> bool:
    if alert.kind == "loop":
        return "tool" in alert.facts and alert.subject == turn.conversation.spender
    return alert.kind in ("errors", "cache") and int(alert.subject) in turn.routes
