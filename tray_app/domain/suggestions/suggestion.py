"""A suggestion as the ledger keeps it."""

from typing import Any, NamedTuple

OPEN, DONE, DISMISSED = "open", "done", "dismissed"
DETECTOR_GATE, AI_GATE, OBSERVED_AFTER = 3, 10, 5


class PerSession(NamedTuple):
    sessions: int = 0
    tokens: int = 0
    cost_nano: int = 0


class Suggestion(NamedTuple):
    fingerprint: str
    facts: dict[str, Any]
    """Put into words when shown, in the user's language. An AI's own words are under `ai`."""
    saving_tokens: int
    saving_nano: int
    week: PerSession
    """The totals of the week in which it was found."""
    status: str = OPEN
    decided_at: float = 0

    @property
    def id(self) -> str:
        import hashlib  # Loads OpenSSL, which the icon need not wait for.

        return hashlib.sha256(self.fingerprint.encode()).hexdigest()[:8]

    @property
    def rank(self) -> tuple[int, int]:
        """By cash, then by tokens, which is all that plans and local models have."""
        return self.saving_nano, self.saving_tokens

    def predicted_pct(self) -> float:
        if self.week.cost_nano and self.saving_nano:
            return -100 * self.saving_nano / self.week.cost_nano
        return -100 * self.saving_tokens / max(1, self.week.tokens)

    def observed_pct(self, later: PerSession) -> float | None:
        """For each session, so that a quiet week does not pass for a saving."""
        if later.sessions < OBSERVED_AFTER:
            return None
        place = 2 if self.week.cost_nano and self.saving_nano else 1
        before = self.week[place] / max(1, self.week.sessions)
        return 100 * (later[place] / later.sessions / before - 1) if before else None
