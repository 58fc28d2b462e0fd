"""A range of days before and after a change."""

from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.shares import Comparison, RangeSpending, added


class Replayed(NamedTuple):
    days: DayRange
    change: Change
    before: RangeSpending
    after: RangeSpending
    comparisons: Mapping[int, Comparison]
    """By day."""

    @property
    def comparison(self) -> Comparison:
        return added(Comparison, self.comparisons.values())
