"""Budgets, and the forecast of a month's spend."""

import calendar
from datetime import date
from typing import NamedTuple

from tray_app.domain.days import DayRange

PERIODS = ("day", "week", "month")
SCOPES = ("profile", "model", "job")
USD, TOKENS = "usd", "tokens"
WARNING_SHARE = 0.8
WITHIN, NEARLY_USED, USED_UP = 0, 80, 100
PACE_DAYS = 14


class Budget(NamedTuple):
    period: str
    scope: str
    """Empty for all use."""
    target: str
    unit: str
    limit: int
    """Nano-dollars of cash, or tokens."""

    @property
    def subject(self) -> str:
        """Stored with its alerts, so the text never changes. A new limit is the same budget."""
        return f"{self.period} {self.scope} {self.target} {self.unit}"

    def days(self, today: int) -> DayRange:
        """Weeks begin on Monday."""
        moment = date.fromordinal(today)
        passed = {"day": 0, "week": moment.weekday(), "month": moment.day - 1}[self.period]
        return DayRange(first=today - passed, last=today)

    def next_first_day(self, today: int) -> int:
        moment = date.fromordinal(today)
        _first_weekday, days_in_month = calendar.monthrange(moment.year, moment.month)
        return self.days(today).first + {"day": 1, "week": 7, "month": days_in_month}[self.period]


class BudgetUse(NamedTuple):
    budget: Budget
    used: int

    @property
    def share(self) -> float:
        return self.used / self.budget.limit

    @property
    def level(self) -> int:
        if self.share >= 1:
            return USED_UP
        return NEARLY_USED if self.share >= WARNING_SHARE else WITHIN


class Forecast(NamedTuple):
    month_nano: int
    daily_nano: int
    pace_days: int


def forecast(
    today: int, *, month_nano: int, today_nano: int, pace_nano: int, pace_days: int
) -> Forecast:
    """The month so far, plus the mean of the last whole days for each day that is left."""
    moment = date.fromordinal(today)
    _first_weekday, days_in_month = calendar.monthrange(moment.year, moment.month)
    daily_nano = pace_nano // pace_days
    rest_of_today_nano = max(0, daily_nano - today_nano)
    return Forecast(
        month_nano=month_nano + rest_of_today_nano + (days_in_month - moment.day) * daily_nano,
        daily_nano=daily_nano,
        pace_days=pace_days,
    )
