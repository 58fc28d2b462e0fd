"""A model's published rates over time and prompt size."""

from bisect import bisect_right
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tray_app.domain.prices import MAX_RATE_USD, PICO_PER_RATE, Rates

TIER_RATES = ("input", "output", "cache_read", "cache_write", "cache_write_1h")


class Factors(NamedTuple):
    """Of the standard rates."""

    most: float = 1
    cache_read: float = 1

    def times(self, other: "Factors") -> "Factors":
        return Factors(most=self.most * other.most, cache_read=self.cache_read * other.cache_read)


class Tier(NamedTuple):
    """US dollars per million tokens, for a call whose whole prompt is above `above_tokens`."""

    above_tokens: int
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    cache_write_1h: float | None = None

    def rates(self, write_rate: float | None, factors: Factors, prompt_fee: float) -> Rates:
        """A model with no cache rate bills cached tokens as input."""

        def prompt_rate(usd: float | None, factor: float) -> int:
            usd = self.input if usd is None else usd
            return round((usd * factor + prompt_fee) * PICO_PER_RATE)

        return Rates(
            input=prompt_rate(self.input, factors.most),
            cache_read=prompt_rate(self.cache_read, factors.cache_read),
            cache_write=prompt_rate(write_rate, factors.most),
            output=round(self.output * factors.most * PICO_PER_RATE),
        )


class Period(NamedTuple):
    start: float
    tiers: tuple[Tier, ...]

    def tier_for(self, prompt_tokens: int) -> Tier:
        return next((t for t in self.tiers[:0:-1] if prompt_tokens > t.above_tokens), self.tiers[0])

    def same_base(self, other: "Period") -> bool:
        mine, theirs = self.tiers[0], other.tiers[0]
        return abs(mine.input - theirs.input) + abs(mine.output - theirs.output) < 1e-6


class Tariff(NamedTuple):
    source: str
    as_of: str
    periods: tuple[Period, ...]

    @classmethod
    def undated(cls, source: str, as_of: str, tiers: tuple[Tier, ...]) -> "Tariff":
        return cls(source, as_of, (Period(0, tiers),))

    @classmethod
    def from_plain(cls, source: str, as_of: str, periods: list[Any]) -> "Tariff":
        return cls(
            source, as_of, tuple(Period(s, tuple(Tier(*t) for t in ts)) for s, ts in periods)
        )

    @property
    def is_free_now(self) -> bool:
        base = self.periods[-1].tiers[0]
        return not (base.input or base.output)

    def period_at(self, at: float) -> Period:
        return self.periods[max(0, bisect_right([p.start for p in self.periods], at) - 1)]


def iso_date(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).date().isoformat()


def tier_from(above_tokens: Any, cost: Mapping[str, Any], scale: float = 1) -> Tier | None:
    """A catalogue's figures as a tier, or None if they are missing or absurd."""
    try:
        given = [cost.get(name) for name in TIER_RATES]
        rates: list[Any] = [None if r is None else round(float(r) * scale, 6) for r in given]
        above = int(above_tokens)
    except (AttributeError, TypeError, ValueError, OverflowError):
        return None
    sane = all(0 <= rate <= MAX_RATE_USD for rate in rates if rate is not None)
    tier = Tier(above, *rates)
    return tier if sane and None not in (tier.input, tier.output) else None


def tiers_from_models_dev(cost: Any) -> tuple[Tier, ...]:
    """`context_over_200k` is left out: it repeats the upper rates whatever the real threshold."""
    base = tier_from(0, cost)
    if base is None:
        return ()
    listed = cost.get("tiers")
    uppers = [
        tier_from(upper["tier"].get("size"), upper)
        for upper in (listed if isinstance(listed, list) else ())
        if isinstance(upper, dict) and isinstance(upper.get("tier"), dict)
    ]
    return (base, *sorted(filter(None, uppers), key=lambda tier: tier.above_tokens))
