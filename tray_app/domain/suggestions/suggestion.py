"""A suggestion as the ledger keeps it."""

import hashlib
from typing import Any, NamedTuple

OPEN, DONE, DISMISSED = "open", "done", "dismissed"
DETECTOR_GATE, AI_GATE, OBSERVED_AFTER = 3, 10, 5


class Origin(NamedTuple):
    """Where a session ran, and so whose configuration a fix must change."""

    profile: str
    source: str
    hermes: str = ""
    """The version that last ran in that home, if it is known."""


class SessionTotals(NamedTuple):
    sessions: int = 0
    tokens: int = 0
    cost_nano: int = 0


class Saving(NamedTuple):
    tokens: int = 0
    cost_nano: int = 0


class Suggestion(NamedTuple):
    fingerprint: str
    facts: dict[str, Any]
    """Put into words when shown, in the user's language. An AI's own words are under `ai`."""
    saving_tokens: int
    saving_nano: int
    week: SessionTotals
    """The totals of the week in which it was found."""
    status: str = OPEN
    decided_at: float = 0

    @property
    def id(self) -> str:
        return hashlib.sha256(self.fingerprint.encode()).hexdigest()[:8]

    @property
    def rank(self) -> tuple[int, int]:
        """By cash, then by tokens, which is all that plans and local models have."""
        return self.saving_nano, self.saving_tokens

    @property
    def is_in_cash(self) -> bool:
        return bool(self.week.cost_nano and self.saving_nano)

    @property
    def origins(self) -> list[Origin]:
        """Of the sessions in which a detector found it."""
        return [Origin(*place) for place in self.facts["places"]]

    def predicted_pct(self) -> float:
        if self.is_in_cash:
            return -100 * self.saving_nano / self.week.cost_nano
        return -100 * self.saving_tokens / max(1, self.week.tokens)

    def observed_pct(self, later: SessionTotals) -> float | None:
        """For each session, so that a quiet week does not pass for a saving."""
        if later.sessions < OBSERVED_AFTER:
            return None
        before = self._per_session(self.week)
        return 100 * (self._per_session(later) / before - 1) if before else None

    def _per_session(self, totals: SessionTotals) -> float:
        return (totals.cost_nano if self.is_in_cash else totals.tokens) / max(1, totals.sessions)
