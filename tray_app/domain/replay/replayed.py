"""A range of days before and after a change."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.shares import Comparison, RangeSpending, added


class PricedChange(NamedTuple):
    change: Change
    saved_tokens: int
    comparison: Comparison


class Replayed(NamedTuple):
    days: DayRange
    change: Change
    before: RangeSpending
    after: RangeSpending
    comparisons: Mapping[int, Comparison]
    """By day."""
    best: Sequence[PricedChange] = ()
    """Where no change was given: those worth trying, the largest saving first."""

    @property
    def comparison(self) -> Comparison:
        return added(Comparison, self.comparisons.values())
