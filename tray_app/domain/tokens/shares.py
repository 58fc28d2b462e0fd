"""Tokens and cash by part and by day, as plain sums."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tray_app.domain.tokens.categories import category_of


class Share(NamedTuple):
    tokens: int
    cost_nano: float
    calls: int = 0


class Use(NamedTuple):
    tokens: int
    cost_nano: int
    unpriced_tokens: int
    unsized_calls: int
    """Imported or cleared: a change of model applies to them, a change of prompt cannot."""


class Side(NamedTuple):
    """A range of days, before or after a replay."""

    parts: Mapping[str, Share]
    days: Mapping[int, Use]

    @property
    def total(self) -> Use:
        return Use._make(map(sum, zip((0, 0, 0, 0), *self.days.values(), strict=True)))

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
