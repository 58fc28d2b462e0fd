"""Reads what the alarms judge: the last minutes at each check, and the past only on suspicion."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.alarms.norms import Norm, is_healthy
from tray_app.domain.alarms.rules import LOOKS_BACK_S, LOOP_RUNS, RULES, CacheDay, RecentCalls
from tray_app.domain.alarms.turns import LONGEST_STRETCH_S, Conversation, Member, Turn, turns_of
from tray_app.domain.alerts import Alert
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry
from tray_app.ledger import alerts
from tray_app.ledger.read import prices, recent
from tray_app.service.workspace import Workspace

NORM_DAYS = 60
NEW_FOR_DAYS = 5
RELEARN_NEW_S = 60


class _Learned(NamedTuple):
    norm: Norm
    good_until: float = math.inf


class StoredPast:
    """The days before one day, and what the user has called normal."""

    def __init__(self, workspace: Workspace, today: int, normal: Sequence[Alert]) -> None:
        self._workspace = workspace
        self.today = today
        self.normal = normal
        self._norms: dict[str, _Learned] = {}

    def called_normal(self, conversation: Conversation) -> list[Alert]:
        return [alert for alert in self.normal if alert.work == conversation.work]

    def last_alert(self, kind: str, subject: str) -> Alert | None:
        return alerts.last_about(self._workspace.ledger.db, kind, subject)

    def cache_days(self, route: int) -> list[CacheDay]:
        days = DayRange(first=self.today - NORM_DAYS, last=self.today)
        return recent.cache_days(self._workspace.ledger.db, route, days)

    def norm(self, conversation: Conversation) -> Norm:
        learned = self._norms.get(conversation.work)
        if learned is None or learned.good_until <= self._workspace.now():
            learned = self._norms[conversation.work] = self._learn(conversation)
        return learned.norm

    def _learn(self, conversation: Conversation) -> _Learned:
        """A new project borrows from its source, and learns from today too."""
        ledger = self._workspace.ledger
        days = DayRange(first=self.today - NORM_DAYS, last=self.today)
        since = ledger.zone.start_of(days.first)
        members = recent.members_since(ledger.db, since)
        raised = alerts.not_called_normal(ledger.db, since)

        def healthy_turns(sessions: list[int]) -> list[Turn]:
            turns = turns_of(recent.spends(ledger.db, sessions, days), members)
            interrupted_at = defaultdict(list)
            for session, at in recent.interruptions(ledger.db, sessions):
                if not members[session].is_subagent:
                    interrupted_at[members[session].conversation].append(at)
            return [t for t in turns if is_healthy(t, raised, interrupted_at[t.conversation])]

        others = {session: member.conversation for session, member in members.items()}
        own = healthy_turns([key for key, c in others.items() if c.work == conversation.work])
        earlier = [turn for turn in own if turn.day < self.today]
        normal = self.called_normal(conversation)
        is_new = len({turn.day for turn in earlier}) < NEW_FOR_DAYS
        if conversation.job or not conversation.project or not is_new:
            return _Learned(Norm.of(earlier, normal))
        alike = [key for key, c in others.items() if c.source == conversation.source and not c.job]
        borrowed = Norm.of([t for t in healthy_turns(alike) if t.day < self.today], ())
        norm = Norm.of(own, normal).or_wider(borrowed)
        return _Learned(norm, good_until=self._workspace.now() + RELEARN_NEW_S)


class Alarms:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._past: StoredPast | None = None

    def raised(self) -> Iterator[Alert]:
        if recent_calls := self._recent_calls():
            past = self._todays_past()
            for rule in RULES:
                yield from rule(recent_calls, past)

    def _todays_past(self) -> StoredPast:
        today, normal = self._workspace.today, alerts.called_normal(self._workspace.ledger.db)
        if self._past is None or (self._past.today, self._past.normal) != (today, normal):
            self._past = StoredPast(self._workspace, today, normal)
        return self._past

    def _recent_calls(self) -> RecentCalls | None:
        ledger, now = self._workspace.ledger, self._workspace.now()
        db = ledger.db
        found = recent.calls_since(db, now - LOOKS_BACK_S)
        if not found:
            return None
        calls: defaultdict[int, list[Entry]] = defaultdict(list)
        for call in found:
            calls[call.session].append(call)
        days = DayRange(first=min(call.day for call in found) - 1)
        members = recent.members_since(db, ledger.zone.start_of(days.first))
        active = {members[session].conversation for session in calls}
        spends = recent.spends(db, _sessions_behind(active, members, now), days)
        turns = sorted(turns_of(spends, members), key=lambda turn: turn.last_at)
        quotes = {call.quote for call in found}
        return RecentCalls(
            now=now,
            calls=calls,
            # One more, because the last may be the end of the turn.
            tool_runs={
                session: recent.last_tool_runs(db, session, LOOP_RUNS + 1) for session in calls
            },
            members=members,
            turns={turn.conversation.key: turn for turn in turns if turn.conversation in active},
            models={key: route.model for key, route in prices.routes(db).items()},
            quote_kinds={key: prices.quote(db, key).kind for key in quotes if key},
        )


def _sessions_behind(
    active: set[Conversation], members: Mapping[int, Member], now: float
) -> list[int]:
    """Those of the conversations, and their jobs' earlier runs."""
    jobs = {conversation.job for conversation in active if conversation.job}
    since = now - LOOKS_BACK_S - LONGEST_STRETCH_S
    return [
        session
        for session, member in members.items()
        if member.conversation in active
        or (member.conversation.job in jobs and member.last_at >= since)
    ]
