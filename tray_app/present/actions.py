"""What the user can ask the interface to do, and a line that invites one such action."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from tray_app.domain.budgets import Budget
from tray_app.domain.days import DayRange
from tray_app.domain.prices import RouteRule
from tray_app.domain.replay.change import Change
from tray_app.domain.scope import Scope
from tray_app.present.selection import Selection

PageName = Literal[
    "ledger", "sessions", "speed", "tokens", "replay", "budgets", "health", "settings"
]


class ReportRow(NamedTuple):
    dimension: str
    key: str


@dataclass(frozen=True)
class ShowPopup:
    pass


@dataclass(frozen=True)
class SelectSession:
    selection: Selection


@dataclass(frozen=True)
class Connect:
    pass


@dataclass(frozen=True)
class ResetStatistics:
    """Of one session, or of all."""

    session_id: str | None = None


@dataclass(frozen=True)
class CallNormal:
    """Teaches the alarms that what raised an alert is usual for that kind of work."""

    alert_id: int


@dataclass(frozen=True)
class Snooze:
    alert_id: int


@dataclass(frozen=True)
class Dismiss:
    alert_id: int


@dataclass(frozen=True)
class Stop:
    """A conversation with its subagents, or with None every session."""

    session_id: str | None = None


@dataclass(frozen=True)
class Resume:
    """A conversation, also past its own limit. With None, all that holds now is lifted."""

    session_id: str | None = None


@dataclass(frozen=True)
class Lift:
    """A hard limit, for the present period or for the sessions that it holds."""

    budget: Budget


@dataclass(frozen=True)
class ChangeSetting:
    key: str
    value: object


@dataclass(frozen=True)
class SetRouteKind:
    """The answer to how a route is paid for."""

    rule: RouteRule
    reprice: bool


@dataclass(frozen=True)
class Refresh:
    """Something has changed that the meter should look at now."""


@dataclass(frozen=True)
class Quit:
    pass


@dataclass(frozen=True)
class OpenPage:
    """With no page, the window opens where it was."""

    page: PageName | None = None


@dataclass(frozen=True)
class OpenSession:
    """At a turn, or else at its dearest."""

    key: int
    turn: int | None = None
    part: str = ""
    """The evidence to show there."""
    whole: bool = False
    """Explain all of it, and not one turn."""


@dataclass(frozen=True)
class ExplainRange:
    """The Ledger page for a named range, with no filter."""

    name: str


@dataclass(frozen=True)
class OpenSuggestion:
    suggestion_id: str


@dataclass(frozen=True)
class SearchSessions:
    pass


@dataclass(frozen=True)
class ListSessions:
    """Back from one session to the list, as it was left."""


@dataclass(frozen=True)
class DrillDown:
    """To the sessions behind a figure."""

    days: str | DayRange
    row: ReportRow | None = None


@dataclass(frozen=True)
class Replay:
    """With no scope, the window keeps its own."""

    change: Change
    scope: Scope | None = None


@dataclass(frozen=True)
class ToggleReplayPart:
    """Leave a toolset or an MCP server out of the replay, or put it back."""

    part: str


@dataclass(frozen=True)
class SetPrice:
    rule: RouteRule


@dataclass(frozen=True)
class UpdateRates:
    pass


@dataclass(frozen=True)
class Forget:
    """A host, or else the home at a path."""

    host: str
    path: str


@dataclass(frozen=True)
class ShowDone:
    sentence: str | None


@dataclass(frozen=True)
class ShowFailure:
    problem: str


TrayAction = (
    ShowPopup
    | SelectSession
    | Connect
    | ResetStatistics
    | CallNormal
    | Snooze
    | Dismiss
    | Stop
    | Resume
    | Lift
    | ChangeSetting
    | SetRouteKind
    | Refresh
    | Quit
)
WindowAction = (
    OpenPage
    | OpenSession
    | ExplainRange
    | OpenSuggestion
    | ListSessions
    | SearchSessions
    | DrillDown
    | Replay
    | ToggleReplayPart
    | SetPrice
    | UpdateRates
    | Forget
    | ShowDone
    | ShowFailure
)
Action = TrayAction | WindowAction


class Answer(NamedTuple):
    text: str
    action: Action
    command: str
    """Does the same in a terminal."""


class Attention(NamedTuple):
    title: str
    text: str
    tone: str = ""
    link: str = ""
    action: Action | None = None
    answers: tuple[Answer, ...] = ()
    dismissal: Dismiss | None = None
