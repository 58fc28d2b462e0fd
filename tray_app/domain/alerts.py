"""An alert, from an alarm, a budget or a limit."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tray_app.domain.budgets import Budget


class Alert(NamedTuple):
    kind: str
    subject: str
    """What it is about. A snooze covers every alert of one kind and subject."""
    occasion: str
    """One alert fires for each kind, subject and occasion."""
    session: int | None
    facts: Mapping[str, Any]
    at: float = 0
    id: int = 0
    snoozed_until: float = 0
    ends_at: float | None = None
    """When its cause ended, or will unless more happens. None while that is open."""
    dismissed_at: float | None = None
    normal_at: float | None = None
    """When the user said that this is normal."""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.kind, self.subject, self.occasion

    @property
    def budget(self) -> Budget:
        """Of a budget's alert."""
        return Budget(
            **{field: self.facts[field] for field in Budget._fields if field in self.facts}
        )

    @property
    def work(self) -> str | None:
        """The kind of work that an alarm judged. Only such an alert can be called normal."""
        return self.facts.get("work")

    def has_ended(self, now: float) -> bool:
        return self.ends_at is not None and self.ends_at <= now

    def is_current(self, now: float) -> bool:
        is_answered = self.dismissed_at or self.normal_at or self.snoozed_until > now
        return not (self.has_ended(now) or is_answered)
