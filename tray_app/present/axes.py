"""Round numbers for a chart's axes."""

import math
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.present import formats

MOST_STEPS = 3


class Axis(NamedTuple):
    top: float
    ticks: list[tuple[float, str]]


def value_axis(top: float, label: Callable[[float], str]) -> Axis:
    top = top or 1
    magnitude = 10 ** math.floor(math.log10(top / MOST_STEPS))
    step = next(n * magnitude for n in (1, 2, 5, 10, 20) if n * magnitude * MOST_STEPS >= top)
    steps = math.ceil(top / step - 1e-9)
    ticks = [(n * step, label(n * step)) for n in range(steps + 1)]
    return Axis(top=steps * step * 1.08, ticks=ticks)


def money_axis(top: float, money: formats.Money) -> Axis:
    def label(amount: float) -> str:
        digits = formats.compact(amount) if amount >= 1000 else formats.decimal(amount, up_to=12)
        return money.symbol + digits

    # A currency without decimals gets no tick between two whole amounts.
    return value_axis(top if money.decimals else max(top, MOST_STEPS), label)


def day_ticks(days: DayRange) -> list[tuple[float, str]]:
    """The first tick of each year names it."""
    length = days.last - days.first + 1
    step = math.ceil(length / 8)
    start = days.first + step // 2
    ticks: list[tuple[float, str]] = []
    named_year = None
    for day in range(start, days.last + 1, step):
        year = date.fromordinal(day).year
        ticks.append((day, formats.day(day, with_year=year != named_year)))
        named_year = year
    return ticks
