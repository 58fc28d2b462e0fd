"""The replay lab."""

from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.tokens.categories import name_in
from tray_app.domain.tokens.change import Change
from tray_app.domain.tokens.shares import Side
from tray_app.service.advice.tokens import as_recorded
from tray_app.service.workspace import Workspace


class Replayed(NamedTuple):
    days: DayRange
    change: Change
    before: Side
    after: Side


def replay(workspace: Workspace, days: DayRange, change: Change) -> Replayed:
    if change == Change():
        recorded = as_recorded(workspace, days)
        return Replayed(days, change, recorded, recorded)
    before, after = _both_sides(workspace, days, change)
    if unknown := change.without - before.parts.keys():
        name = name_in(min(unknown))
        raise WrongInputError(_("No call in this range offered “{name}”.").format(name=name))
    return Replayed(days, change, before, after)


def _both_sides(workspace: Workspace, days: DayRange, change: Change) -> tuple[Side, Side]:
    """From one reading of each day, so that a call that arrives meanwhile is in both or neither."""
    from tray_app.domain.tokens.replay import Replay
    from tray_app.domain.tokens.spending import by_part, daily_use
    from tray_app.service.advice.day_calls import batches_of_calls
    from tray_app.service.rates.bookkeeper import Pricers

    lab = Replay(change, Pricers(workspace).schedules())
    before, after = Side({}, {}), Side({}, {})
    for calls in batches_of_calls(workspace, days):
        replayed = lab.replayed(calls)
        before = before.plus(by_part(calls), daily_use(calls))
        after = after.plus(by_part(replayed), daily_use(replayed))
    return before, after
