"""Budgets, and the forecast of a month's spend."""

import calendar
from datetime import date
from typing import NamedTuple

from tray_app.domain.days import DayRange

PERIODS = ("day", "week", "month")
SCOPES = ("profile", "model", "job")
USD, TOKENS = "usd", "tokens"
WARNING_SHARE = 0.8
PACE_DAYS = 14


class Budget(NamedTuple):
    period: str
    scope: str
    """Empty for all use."""
    target: str
    unit: str
    limit: int
    """Nano-dollars of cash, or tokens."""

    def days(self, today: int) -> DayRange:
        """Weeks begin on Monday."""
        moment = date.fromordinal(today)
        passed = {"day": 0, "week": moment.weekday(), "month": moment.day - 1}[self.period]
        return DayRange(today - passed, today)


class BudgetUse(NamedTuple):
    budget: Budget
    used: int

    @property
    def share(self) -> float:
        return self.used / self.budget.limit

    @property
    def level(self) -> int:
        """0, 80 or 100."""
        return 100 if self.share >= 1 else 80 if self.share >= WARNING_SHARE else 0


class Forecast(NamedTuple):
    month_nano: int
    daily_nano: int
    pace_days: int


def forecast(today: int, month_nano: int, today_nano: int, pace_nano: int, days: int) -> Forecast:
    """The month so far, plus the mean of the last `days` whole days for each day that is left."""
    moment, daily = date.fromordinal(today), pace_nano // days
    left = calendar.monthrange(moment.year, moment.month)[1] - moment.day
    return Forecast(month_nano + max(0, daily - today_nano) + left * daily, daily, days)
