"""The factors by which a bill's rates for one model differ from the ledger's."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from tray_app.domain.bills.items import Item
from tray_app.domain.bills.records import Parts

SAME_WITHIN = 0.0001
_MOST_CANDIDATES = 100


class Fit(NamedTuple):
    factors: Parts
    is_exact: bool
    """Otherwise they make the sums agree, and other rates might do so too."""


class _Sample(NamedTuple):
    """What the bill asks for some tokens, beside their worth at the present and stored rates."""

    billed_nano: float
    listed: Parts
    ledger_nano: float
    rounding_nano: float

    def is_about(self, nano: float) -> bool:
        return abs(self.billed_nano - nano) <= self.rounding_nano + SAME_WITHIN * abs(nano)

    @property
    def agrees(self) -> bool:
        return self.is_about(self.ledger_nano)


def implied_fit(items: Sequence[Item], *, is_unpriced: bool) -> Fit | None:
    """None where the bill gives no reason to doubt the ledger's rates."""
    items = [item for item in items if any(item.listed) and item.billed_nano > 0]
    counted = [item for item in items if item.billed_tokens and any(item.billed_tokens)]
    # Use that we did not record may have had another mix of cache hits or tiers.
    same = [item for item in counted if item.has_same_tokens or item.part]
    uncached = [item for item in counted if not item.tokens.cache_read]
    if samples := [_sample(item) for item in same or uncached]:
        return None if all(sample.agrees for sample in samples) else _solved(samples)
    fit = _by_majority([item for item in items if item.billed_tokens is None])
    if fit is None and is_unpriced and items:
        return _solved([_sample(item) for item in items])._replace(is_exact=False)
    return fit


def _sample(item: Item) -> _Sample:
    listed = (item.billed_tokens or item.tokens).times(item.rates)
    return _Sample(
        billed_nano=item.billed_nano,
        listed=listed,
        ledger_nano=item.ledger_nano * sum(listed) / sum(item.listed),
        rounding_nano=item.rounding_nano,
    )


def _solved(samples: Sequence[_Sample]) -> Fit:
    """The simplest account that fits: one factor for all, else the fewest rates changed."""
    import numpy as np  # Health compares totals in the tray, which stays small without it.

    listed = np.array([sample.listed for sample in samples], dtype=float)
    billed = np.array([sample.billed_nano for sample in samples], dtype=float)
    slack = np.array([sample.rounding_nano for sample in samples]) + SAME_WITHIN * billed

    def fits(factors: "np.typing.NDArray[np.float64]") -> bool:
        return bool((factors >= 0).all() and (abs(listed @ factors - billed) <= slack).all())

    overall = float(billed.sum() / listed.sum()) if listed.any() else 1.0
    used = [int(place) for place in np.flatnonzero(listed.any(axis=0))]
    rank = np.linalg.matrix_rank(listed)
    if fits(np.full(len(Parts._fields), overall)):
        return Fit(factors=Parts.all(overall), is_exact=bool(rank > 1 or len(used) == 1))
    for count in range(1, len(used) + 1):
        for changed in map(list, combinations(used, count)):
            factors = np.ones(len(Parts._fields))
            factors[changed] += np.linalg.lstsq(
                listed[:, changed], billed - listed.sum(axis=1), rcond=None
            )[0]
            if fits(factors):
                is_exact = bool(rank > count or rank == len(used))
                return Fit(factors=Parts(*factors.tolist()), is_exact=is_exact)
    return Fit(factors=Parts.all(overall), is_exact=False)


def _by_majority(items: Sequence[Item]) -> Fit | None:
    """Without the bill's token counts, a rate shows as a factor that recurs; other use varies."""
    factors: dict[str, float] = {}
    for part in {item.part for item in items}:
        samples = [_sample(item) for item in items if item.part == part]
        if factor := _recurring_factor(samples):
            factors |= dict.fromkeys([part] if part else Parts._fields, factor)
    if items and len({item.at for item in items}) == 1:
        return _of_one_day(items)
    if not factors:
        return None
    fit = Fit(factors=Parts.all(1)._replace(**factors), is_exact=all(item.part for item in items))
    # Amounts in cents blur a small part's factor; one that holds for all parts is sharper.
    samples = [_sample(item) for item in items]
    held = [sample for sample in samples if sample.is_about(sample.listed.dot(fit.factors))]
    return _solved(held)._replace(is_exact=fit.is_exact) if held else fit


def _recurring_factor(samples: Sequence[_Sample]) -> float | None:
    def sharing(one: _Sample) -> list[_Sample]:
        factor = one.billed_nano / sum(one.listed)
        return [sample for sample in samples if sample.is_about(factor * sum(sample.listed))]

    largest = sorted(samples, key=lambda sample: -sum(sample.listed))[:_MOST_CANDIDATES]
    shared = max(map(sharing, largest), key=len)
    if len(shared) < 2 or len(shared) <= sum(sample.agrees for sample in samples):
        return None
    return sum(one.billed_nano for one in shared) / sum(sum(one.listed) for one in shared)


def _of_one_day(items: Sequence[Item]) -> Fit | None:
    """More or fewer calls move both input and output, and seldom by the same factor."""
    samples = {item.part: _sample(item) for item in items}
    if not {"input", "output"} <= samples.keys() or all(one.agrees for one in samples.values()):
        return None
    fit = _solved(list(samples.values()))
    is_one_factor = len(set(fit.factors)) == 1 and fit.is_exact
    return fit if is_one_factor or samples["input"].agrees or samples["output"].agrees else None
