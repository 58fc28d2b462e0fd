"""A suggestion as the ledger keeps it."""

import hashlib
from typing import Any, NamedTuple

OPEN, DONE, DISMISSED = "open", "done", "dismissed"
DETECTOR_GATE, AI_GATE, OBSERVED_AFTER = 3, 10, 5
LEAST_SHARE, LEAST_TOKENS, LEAST_NANO = 0.02, 1000, 10_000_000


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

    def matters(self, *, of_tokens: int, of_nano: int) -> bool:
        """The one rule for what is worth the user's attention."""
        in_cash = self.cost_nano >= max(LEAST_NANO, LEAST_SHARE * of_nano)
        in_tokens = self.tokens >= max(LEAST_TOKENS, LEAST_SHARE * of_tokens)
        return self.cost_nano >= 0 and (in_cash or in_tokens)


class Effect(NamedTuple):
    """What a fix targets, before and after it."""

    measure: str = ""
    sessions: int = 0
    """The later ones in which it could be measured."""
    before: float = 0
    after: float = 0
    aim: float | None = None

    @property
    def is_telling(self) -> bool:
        return self.sessions >= OBSERVED_AFTER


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
    def target(self) -> str:
        return self.fingerprint.partition(":")[2]

    @property
    def effect(self) -> Effect:
        return Effect(**self.facts.get("effect", {}))

    @property
    def was_noticed(self) -> bool:
        """It is done because the recorded prompts showed so, and not on the user's word."""
        return self.status == DONE and bool(self.facts.get("noticed"))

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

    def observed_pct(self) -> float | None:
        """On the work of the week in which it was found: the prediction, as far as it came true."""
        effect = self.effect
        if not effect.is_telling or effect.aim is None:
            return None
        if effect.after >= effect.before:
            return 0
        achieved = (effect.before - effect.after) / (effect.before - effect.aim)
        return max(-100, achieved * self.predicted_pct())
