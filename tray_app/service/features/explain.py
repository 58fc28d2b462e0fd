"""Why a turn, a session or a range cost what it did. No model is asked."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy

from tray_app.domain.days import DayRange, parse_day
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.errors import WrongInputError
from tray_app.domain.event import TOOL, Event
from tray_app.domain.explain.cause import Cause, Explanation, Kind, SessionStory, Turn, Usual
from tray_app.domain.explain.claims import Claim, claims_on
from tray_app.domain.explain.loops import Loop
from tray_app.domain.explain.remedies import with_remedy
from tray_app.domain.explain.tally import Found, Peak, Tally, usual
from tray_app.domain.explain.turns import TurnStarts, is_step, prompt_bars, started_at, turn_of
from tray_app.domain.i18n import _
from tray_app.domain.scope import EVERYTHING, Scope
from tray_app.domain.tokens.calls import Calls, distinct
from tray_app.domain.totals import Totals
from tray_app.domain.usage import MAIN
from tray_app.ledger.read import causes, scoped, session_list
from tray_app.service.features import reports
from tray_app.service.features.call_circumstances import CircumstanceReader
from tray_app.service.features.sessions.live import find_session
from tray_app.service.features.tokens.day_calls import batches_of_calls, no_calls
from tray_app.service.workspace import Workspace

USUAL_DAYS, USUAL_WITHIN_DAYS = 7, 28
Timed = TypeVar("Timed", Entry, Event)


def explain_asked(
    workspace: Workspace, scope: Scope, session_id: str, turn: int | None
) -> Explanation:
    """As a command or a request asks for it."""
    if session_id:
        return explain_session(workspace, find_session(workspace, session_id).key, turn, scope)
    if turn is not None:
        raise WrongInputError(_("Name the session that the turn belongs to."))
    return explain_scope(workspace, scope)


def explain_session(
    workspace: Workspace, key: int, turn: int | None = None, scope: Scope = EVERYTHING
) -> Explanation:
    """With its subagents. A scope narrows it to some of its calls."""
    session = _Session(workspace, key, scope)
    if turn is None:
        return session.explanation()
    count = len(session.starts.times)
    if not 1 <= turn <= count:
        message = _("There is no turn {n}: {count} are recorded in this session.")
        raise WrongInputError(message.format(n=turn, count=count))
    return session.turns([turn])[0].explanation


def session_story(workspace: Workspace, key: int) -> SessionStory:
    session = _Session(workspace, key, EVERYTHING)
    calls = session.calls
    own = (calls.purpose == MAIN) & ~session.known.is_subagent & ~calls.flagged(Flag.SUMMED)
    rows = numpy.flatnonzero(own & (calls.prompt_tokens > 0))
    rows = rows[session.times[rows].argsort(kind="stable")]
    return SessionStory(
        explanation=session.explanation(),
        turns=session.turns(range(1, len(session.starts.times) + 1)),
        prompts=prompt_bars(calls.where(rows), session.times[rows], session.turn[rows]),
    )


def explain_scope(workspace: Workspace, scope: Scope) -> Explanation:
    db, reader = workspace.ledger.db, CircumstanceReader(workspace)
    total = reports.report(workspace, "purpose", scope).total
    tally, days = _tally(workspace, reader, scope, has_cash=bool(total.cost_nano))
    in_scope, loops = scoped.condition(db, scope, "e"), reader.loops_read

    def finished(found: Found) -> Cause:
        sessions, peak = found.sum.sessions, found.sum.peak
        cause = _counted(
            found,
            lambda tool: causes.results_read(db, tool, sessions, in_scope),
            [loop for loop in loops if loop.session in sessions],
        )
        session = session_list.conversation_of(db, peak.place)
        if session is None or session_list.is_cleared(db, session.key):
            return cause
        turn = None if cause.is_estimated else _turn_of_peak(workspace, peak)
        return cause._replace(session_key=session.key, session_id=session.session_id, turn=turn)

    explanation = _explanation(tally, [finished(found) for found in tally.found()], total)
    has_past = scope.days.first > DayRange().first and not scope.only.keys() & {"day", "session"}
    if not has_past or not explanation.cost_nano:
        return explanation
    return explanation._replace(usual=_usual(workspace, reader, scope, tally, days))


def _usual(
    workspace: Workspace, reader: CircumstanceReader, scope: Scope, now: Tally, days: int
) -> Usual:
    """From the latest days of use before the range: a week of them, or as many as it has."""
    last = scope.days.first - 1
    earlier = scope._replace(days=DayRange(max(1, last - USUAL_WITHIN_DAYS + 1), last))
    rows = reports.report(workspace, "day", earlier).rows
    used = sorted(parse_day(row.key) for row in rows if row.totals.cost_nano is not None)
    latest = used[-max(USUAL_DAYS, days) :]
    before = scope._replace(days=DayRange(min(latest, default=last), last))
    found = usual(now, days, *_tally(workspace, reader, before, has_cash=True))
    return found._replace(is_unfinished=scope.days.last >= workspace.today)


def _tally(
    workspace: Workspace, reader: CircumstanceReader, scope: Scope, *, has_cash: bool
) -> tuple[Tally, int]:
    """And the number of days of use whose cost is known."""
    tally, days = Tally(), 0
    for calls in batches_of_calls(workspace, scope):
        known = reader.about(calls, has_cash=has_cash)
        # To say that a job's calls cost what the job did would explain nothing.
        if scope.only.keys() & {"job", "session"}:
            known = known._replace(job=numpy.full(calls.rows, ""))
        if "session" in scope.only:
            known = known._replace(is_subagent=numpy.zeros(calls.rows, bool))
        tally.add(claims_on(calls, known), calls, known.conversation)
        days += len(distinct(calls.day[~calls.flagged(Flag.UNPRICED)]))
    return tally, days


def _turn_of_peak(workspace: Workspace, peak: Peak) -> int | None:
    db = workspace.ledger.db
    lineages = causes.lineages(db, causes.family(db, peak.place))
    own = [one.session for one in lineages if one.head == peak.place]
    starts = TurnStarts(causes.entries_of(db, own), causes.events_of(db, own))
    for entry in causes.entries_of(db, [peak.session]):
        if (int(entry.at), entry.request.step or 0) == (peak.at, peak.step):
            return starts.number_at(_time_of(entry)) or None
    return None


def _time_of(entry: Entry) -> float:
    """A review may end in the turn after the one that started it."""
    return entry.at if is_step(entry) else started_at(entry)


def _counted(found: Found, results_of: Callable[[str], int], loops: Iterable[Loop]) -> Cause:
    cause = found.cause
    repeats = sum(loop.repeats for loop in loops if loop.tool == cause.subject)
    if cause.kind == Kind.LOOP:
        cause = cause._replace(occurrences=repeats)
    elif cause.kind == Kind.TOOL_RESULTS and cause.added_tokens:
        cause = cause._replace(occurrences=max(0, results_of(cause.subject) - repeats))
    return with_remedy(cause)


def _explanation(tally: Tally, found: Sequence[Cause], total: Totals) -> Explanation:
    return Explanation(
        cost_nano=None if total.cost_nano is None else sum(tally.amounts().values()),
        causes=found,
        calls_without_usage=total.calls_without_usage,
    )


class _Session:
    def __init__(self, workspace: Workspace, key: int, scope: Scope) -> None:
        db, reader = workspace.ledger.db, CircumstanceReader(workspace)
        session = session_list.session_at(db, key)
        self._key, self._id = key, session.session_id if session else ""
        self._scope, family = scope, causes.family(db, key)
        own = {one.session for one in causes.lineages(db, family) if one.head == key}
        self._entries, self._events = causes.entries_of(db, family), causes.events_of(db, own)
        self._steps = [entry for entry in self._entries if entry.session in own and is_step(entry)]
        self.starts = TurnStarts(self._steps, self._events)
        self.calls, self._of_rows = _calls_of(workspace, self._entries, scope)
        self.times = numpy.array([entry.at for entry in self._of_rows], float)
        self.turn = numpy.array([self._turn_of(entry) for entry in self._of_rows], int)
        has_cash = bool(self.calls.cost_nano.any())
        self.known = reader.about(self.calls, has_cash=has_cash, within=key)
        self._loops = [loop for loop in reader.loops_read if loop.session in own]

    def explanation(self) -> Explanation:
        tally = self._tally(claims_on(self.calls, self.known))
        return self._explained(tally, self._of_rows, self._events, self._loops)

    def turns(self, numbers: Iterable[int]) -> list[Turn]:
        known = self.known._replace(turn=self.turn)
        claims = self._by_turn(claims_on(self.calls, known))
        # A turn's rows say what the cash went on, whichever model it went to.
        plain = self._by_turn(claims_on(self.calls, known._replace(usual_models=None)))
        steps = _grouped(self._steps, self._turn_of)
        entries = _grouped(self._of_rows, self._turn_of)
        events = _grouped(self._events, lambda event: self.starts.number_at(event.at))

        def turn(number: int) -> Turn:
            loops = [one for one in self._loops if self.starts.number_at(one.first_at) == number]
            tally = self._tally(claims[number])
            explanation = self._explained(tally, entries[number], events[number], loops)
            return turn_of(
                number=number,
                start=self.starts.times[number - 1],
                steps=steps[number],
                events=events[number],
                tally=self._tally(plain[number]),
                explanation=explanation._replace(turn=number),
            )

        return [turn(number) for number in numbers]

    def _turn_of(self, entry: Entry) -> int:
        """Hermes' totals do not say in which turn they grew."""
        return 0 if entry.flags & Flag.SUMMED else self.starts.number_at(_time_of(entry))

    def _by_turn(self, claims: Iterable[Claim]) -> defaultdict[int, list[Claim]]:
        by_turn = defaultdict(list)
        for claim in claims:
            turns = self.turn[claim.rows]
            for number in distinct(turns):
                by_turn[number].append(claim.where(turns == number))
        return by_turn

    def _tally(self, claims: Sequence[Claim]) -> Tally:
        tally = Tally()
        tally.add(claims, self.calls, self.turn)
        return tally

    def _explained(
        self, tally: Tally, entries: Iterable[Entry], events: Iterable[Event], loops: Sequence[Loop]
    ) -> Explanation:
        runs = Counter(event.tool for event in events if event.kind == TOOL)

        def results_of(tool: str) -> int:
            if self._scope == EVERYTHING:
                return runs[tool]
            return 0  # Which of them the scope's calls were first to read is not worked out.

        found = [
            _counted(one, results_of, loops)._replace(
                session_key=self._key, session_id=self._id, turn=one.sum.peak.place or None
            )
            for one in tally.found()
        ]
        total = Totals.merged([Totals.of_entry(entry) for entry in entries])
        return _explanation(tally, found, total)._replace(session_id=self._id)


def _grouped(
    records: Iterable[Timed], turn: Callable[[Timed], int]
) -> defaultdict[int, list[Timed]]:
    by_turn = defaultdict(list)
    for record in records:
        by_turn[turn(record)].append(record)
    return by_turn


def _calls_of(
    workspace: Workspace, entries: Sequence[Entry], scope: Scope
) -> tuple[Calls, list[Entry]]:
    """These entries' split calls, and the entry of each: columns keep only whole seconds."""
    waiting: defaultdict[tuple[int, int, str, int], deque[Entry]] = defaultdict(deque)
    for entry in entries:
        waiting[entry.session, entry.route, entry.purpose, int(entry.at)].append(entry)
    sessions = list({entry.session for entry in entries})
    tables, of_rows = [], []
    days = {entry.day for entry in entries if scope.days.first <= entry.day <= scope.days.last}
    for day in sorted(days):
        for calls in batches_of_calls(workspace, scope._replace(days=DayRange(day, day))):
            kept = []
            for row in numpy.flatnonzero(numpy.isin(calls.session, sessions)).tolist():
                # A call that arrived since the entries were read is left for the next time.
                key = (calls.session[row], calls.route[row], calls.purpose[row], calls.at[row])
                if same_second := waiting[key]:
                    kept.append(row)
                    of_rows.append(same_second.popleft())
            tables.append(calls.where(numpy.array(kept, int)))
    return Calls.joined(tables or [no_calls()]), of_rows
