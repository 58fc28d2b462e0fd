"""The one range and set of filters that all pages of the window show."""

from PySide6.QtCore import QObject, Signal

from tray_app.domain.days import RANGE_NAMES, DayRange
from tray_app.domain.scope import Only, Scope

FIRST_RANGE = "month"


class SharedScope(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice: str | DayRange = FIRST_RANGE
        """A range's name, which moves on with the days, or fixed dates."""
        self.only: Only = {}

    def on(self, today: int) -> Scope:
        choice = self.choice
        days = DayRange.named(choice, today) if isinstance(choice, str) else choice
        return Scope(days=days, only=self.only)

    def choose(self, choice: str | DayRange | None = None, only: Only | None = None) -> None:
        """What is not given stays as it is."""
        self.choice = self.choice if choice is None else choice
        self.only = self.only if only is None else only
        self.changed.emit()

    def filter(self, by: str, *values: str) -> None:
        """These values take the place of any that the dimension had. With none, it is free."""
        only = {**self.only, by: values}
        self.choose(only={key: kept for key, kept in only.items() if kept})


def stored_range(choice: str | DayRange) -> str:
    return choice if isinstance(choice, str) else f"{choice.first}-{choice.last}"


def restored_range(stored: str) -> str | DayRange:
    first, _dash, last = stored.partition("-")
    if first.isdecimal() and last.isdecimal() and 0 < int(first) <= int(last) <= DayRange().last:
        return DayRange(first=int(first), last=int(last))
    return stored if stored in RANGE_NAMES else FIRST_RANGE
