"""Budgets, and the forecast of a month's spend."""

import calendar
from datetime import date
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.scope import NO_FILTERS, Only
from tray_app.domain.totals import Totals

SESSION = "session"
"""A conversation with its subagents, however long it lasts."""
PERIODS = ("day", "week", "month", SESSION)
SCOPES = ("profile", "model", "job", "project", "provider")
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
    stops: bool = False
    """A hard limit: once it is reached, no call in its scope starts."""

    @property
    def only(self) -> Only:
        return {self.scope: (self.target,)} if self.scope else NO_FILTERS

    @property
    def subject(self) -> str:
        """Stored with its alerts, so the text never changes. A new limit is the same budget."""
        return f"{self.period} {self.scope} {self.target} {self.unit}"

    def days(self, today: int) -> DayRange:
        """Weeks begin on Monday."""
        if self.period == SESSION:
            return DayRange()
        moment = date.fromordinal(today)
        passed = {"day": 0, "week": moment.weekday(), "month": moment.day - 1}[self.period]
        return DayRange(first=today - passed, last=today)

    def next_first_day(self, today: int) -> int | None:
        if self.period == SESSION:
            return None
        moment = date.fromordinal(today)
        _first_weekday, days_in_month = calendar.monthrange(moment.year, moment.month)
        return self.days(today).first + {"day": 1, "week": 7, "month": days_in_month}[self.period]


class BudgetUse(NamedTuple):
    budget: Budget
    used: int | None
    """None where there is use, and none of it has a known amount."""
    is_lower_bound: bool = False
    session_id: str = ""
    """The conversation that a session's budget was measured on. Empty while none is at work."""
    is_lifted: bool = False

    @classmethod
    def of(cls, budget: Budget, totals: Totals, session_id: str = "") -> "BudgetUse":
        """A budget in dollars sees cash only, never a plan's list value."""
        is_unpriced = budget.unit == USD and totals.unpriced_tokens > 0
        if budget.unit == TOKENS:
            used = totals.total_tokens if totals.tokens_known else None
        else:
            used = None if is_unpriced and not totals.cost_nano else totals.cost_nano
        is_lower_bound = used is not None and (is_unpriced or totals.is_lower_bound)
        return cls(budget=budget, used=used, is_lower_bound=is_lower_bound, session_id=session_id)

    @property
    def share(self) -> float | None:
        return None if self.used is None else self.used / self.budget.limit

    @property
    def left(self) -> int | None:
        return None if self.used is None else max(0, self.budget.limit - self.used)

    @property
    def level(self) -> int:
        share = self.share or 0
        if share >= 1:
            return USED_UP
        return NEARLY_USED if share >= WARNING_SHARE else WITHIN

    @property
    def is_holding(self) -> bool:
        return self.budget.stops and self.level == USED_UP and not self.is_lifted

    def occasion(self, today: int) -> str:
        """Which period, or which conversation. A lift and an alert are for one."""
        if self.budget.period == SESSION:
            return self.session_id
        return str(self.budget.days(today).first)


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
