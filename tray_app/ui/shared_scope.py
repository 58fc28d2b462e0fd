"""The one range and set of filters that all pages of the window show."""

from PySide6.QtCore import QObject, Signal

from tray_app.domain.days import DayRange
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
