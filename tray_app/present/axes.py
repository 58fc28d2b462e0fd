"""Round numbers for a chart's axes."""

import math
from collections.abc import Callable
from datetime import date

from tray_app.domain.days import DayRange
from tray_app.present import formats


def value_axis(top: float, label: Callable[[float], str]) -> tuple[float, list[tuple[float, str]]]:
    """The height of the axis and its ticks."""
    top = top or 1
    magnitude = 10 ** math.floor(math.log10(top / 3))
    step = next(n * magnitude for n in (1, 2, 5, 10, 20) if n * magnitude * 3 >= top)
    steps = math.ceil(top / step - 1e-9)
    return steps * step * 1.08, [(n * step, label(n * step)) for n in range(steps + 1)]


def money_axis(top: float, money: formats.Money) -> tuple[float, list[tuple[float, str]]]:
    def label(amount: float) -> str:
        digits = formats.compact(amount) if amount >= 1000 else f"{amount:.6f}".rstrip("0")
        return money.symbol + digits.rstrip(".")

    return value_axis(top, label)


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
