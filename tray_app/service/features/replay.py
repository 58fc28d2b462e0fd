"""The replay lab."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.categories import name_in
from tray_app.domain.tokens.shares import Comparison, Side
from tray_app.service.features.tokens.breakdown import as_recorded
from tray_app.service.workspace import Workspace


class Replayed(NamedTuple):
    days: DayRange
    change: Change
    before: Side
    after: Side
    comparisons: Mapping[int, Comparison]
    """By day."""

    @property
    def comparison(self) -> Comparison:
        return reduce(Comparison.plus, self.comparisons.values(), Comparison())


def replay(workspace: Workspace, days: DayRange, change: Change) -> Replayed:
    if change == Change():
        return _unchanged(workspace, days)
    replayed = _changed(workspace, days, change)
    if unknown := change.without - replayed.before.parts.keys():
        name = name_in(min(unknown))
        raise WrongInputError(_("No call in this range offered “{name}”.").format(name=name))
    return replayed


def _unchanged(workspace: Workspace, days: DayRange) -> Replayed:
    recorded = as_recorded(workspace, days)
    comparisons = {
        day: Comparison(
            before_nano=use.cost_nano, after_nano=use.cost_nano, left_out_tokens=use.unpriced_tokens
        )
        for day, use in recorded.days.items()
    }
    return Replayed(days, Change(), before=recorded, after=recorded, comparisons=comparisons)


def _changed(workspace: Workspace, days: DayRange, change: Change) -> Replayed:
    """From one reading of each day, so that a call that arrives meanwhile is in both or neither."""
    from tray_app.domain.replay.recompute import Replay
    from tray_app.domain.tokens.spending import by_part, daily_use
    from tray_app.service.features.tokens.day_calls import batches_of_calls
    from tray_app.service.ingestion.bookkeeper import Pricers

    lab = Replay(change, Pricers(workspace).schedules())
    before, after = Side({}, {}), Side({}, {})
    comparisons: dict[int, Comparison] = {}
    for calls in batches_of_calls(workspace, days):
        outcome = lab.outcome(calls)
        before = before.plus(by_part(calls), daily_use(calls))
        after = after.plus(by_part(outcome.calls), daily_use(outcome.calls))
        comparisons |= outcome.comparisons
    return Replayed(days, change, before=before, after=after, comparisons=comparisons)
