"""Tokens and cash by part and by day, as plain sums."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tray_app.domain.tokens.categories import category_of


class Share(NamedTuple):
    tokens: int
    cost_nano: float
    calls: int = 0
    unpriced_tokens: int = 0


class Use(NamedTuple):
    tokens: int = 0
    cost_nano: int = 0
    unpriced_tokens: int = 0
    unsized_calls: int = 0
    """Imported or cleared: a change of model applies to them, a change of prompt cannot."""
    plan_tokens: int = 0
    local_tokens: int = 0
    approximate_tokens: int = 0


class Comparison(NamedTuple):
    """The cash of the calls that have a price both before and after a replay."""

    before_nano: int = 0
    after_nano: int = 0
    left_out_tokens: int = 0
    """Of the other calls, as recorded."""

    @property
    def saved_nano(self) -> int | None:
        """Unknown if calls were left out, and the rest hold no cash."""
        if self.left_out_tokens and not self.before_nano and not self.after_nano:
            return None
        return self.before_nano - self.after_nano

    def plus(self, other: "Comparison") -> "Comparison":
        return Comparison(
            before_nano=self.before_nano + other.before_nano,
            after_nano=self.after_nano + other.after_nano,
            left_out_tokens=self.left_out_tokens + other.left_out_tokens,
        )


class Side(NamedTuple):
    """A range of days, before or after a replay."""

    parts: Mapping[str, Share]
    days: Mapping[int, Use]

    @property
    def total(self) -> Use:
        return Use(*map(sum, zip(*self.days.values(), strict=True)))

    def plus(self, parts: Mapping[str, Share], days: Mapping[int, Use]) -> "Side":
        """With further days."""
        return Side(summed([self.parts, parts]), {**self.days, **days})


def summed(groups: Iterable[Mapping[str, Share]]) -> dict[str, Share]:
    """Names without a token are left out."""
    by_name: dict[str, list[Share]] = {}
    for group in groups:
        for name, share in group.items():
            by_name.setdefault(name, []).append(share)
    sums = {name: Share._make(map(sum, zip(*its, strict=True))) for name, its in by_name.items()}
    return {name: share for name, share in sums.items() if share.tokens}


def by_category(parts: Mapping[str, Share]) -> dict[str, Share]:
    return summed({category_of(part): share} for part, share in parts.items())
