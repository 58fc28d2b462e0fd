"""A conversation's turns, each with what its subagents did meanwhile."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

# A stretch is work without a pause. It shows a runaway that is made of many small turns or runs.
PAUSE_S = 1200
LONGEST_STRETCH_S = 12 * 3600


class Conversation(NamedTuple):
    """The session that a person or a job began, above any subagents and continuations."""

    key: int
    job: str
    project: str
    source: str

    @property
    def work(self) -> str:
        """The kind of work, for which a norm is learned."""
        if self.job:
            return f"job {self.job}"
        return f"project {self.project}" if self.project else f"source {self.source}"

    @property
    def spender(self) -> str:
        """The runs of one cron job count as one."""
        return self.job or str(self.key)


class Member(NamedTuple):
    """A session's place in its conversation."""

    conversation: Conversation
    is_subagent: bool
    last_at: float


class Spend(NamedTuple):
    """What sizing a turn needs of one call."""

    session: int
    route: int
    at: float
    day: int
    cost_nano: int
    step: int | None
    """None for a side call, and 0 where Hermes did not say."""


@dataclass(slots=True)
class Turn:
    conversation: Conversation
    started_at: float
    last_at: float
    day: int
    cost_nano: int = 0
    steps: int = 0
    stretch_nano: int = 0
    """What its spender spent without a pause, up to its last call."""
    routes: set[int] = field(default_factory=set)


class _Stretch:
    def __init__(self) -> None:
        self._spends: deque[Spend] = deque()
        self.cost_nano = 0

    def add(self, spend: Spend) -> None:
        if self._spends and spend.at - self._spends[-1].at > PAUSE_S:
            self._spends.clear()
            self.cost_nano = 0
        self._spends.append(spend)
        self.cost_nano += spend.cost_nano
        while self._spends[0].at <= spend.at - LONGEST_STRETCH_S:
            self.cost_nano -= self._spends.popleft().cost_nano


def turns_of(spends: Iterable[Spend], members: Mapping[int, Member]) -> list[Turn]:
    """Both oldest first."""
    turns = []
    latest: dict[int, Turn] = {}
    stretches: dict[str, _Stretch] = {}
    for spend in spends:
        member = members[spend.session]
        conversation = member.conversation
        turn = latest.get(conversation.key)
        if turn is None or _begins_turn(spend, member, turn):
            turn = Turn(conversation, started_at=spend.at, last_at=spend.at, day=spend.day)
            latest[conversation.key] = turn
            turns.append(turn)
            stretches.setdefault(conversation.spender, _Stretch())
        stretch = stretches[conversation.spender]
        stretch.add(spend)
        turn.last_at, turn.stretch_nano = spend.at, stretch.cost_nano
        turn.cost_nano += spend.cost_nano
        turn.routes.add(spend.route)
        if spend.step:
            turn.steps += 1
    return turns


def _begins_turn(spend: Spend, member: Member, before: Turn) -> bool:
    if not spend.step:
        return spend.at - before.last_at > PAUSE_S
    return spend.step == 1 and not member.is_subagent
