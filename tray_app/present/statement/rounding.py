"""Rounds the parts of a sum so that a reader who adds them up gets the total."""

from collections.abc import Sequence
from fractions import Fraction

from tray_app.present import formats
from tray_app.present.formats import SMALL_AMOUNT, SMALL_AMOUNT_DECIMALS, UNKNOWN, Money


def apportioned(units: int, sizes: Sequence[int]) -> list[int]:
    """Each gets its share rounded down, and those that lost most by that get the rest."""
    whole = sum(sizes) or 1
    exact = [Fraction(units * size, whole) for size in sizes]
    shares = [int(share) for share in exact]
    by_loss = sorted(range(len(sizes)), key=lambda place: shares[place] - exact[place])
    for place in by_loss[: round(sum(exact)) - sum(shares)]:
        shares[place] += 1
    return shares


def amounts(parts_nano: Sequence[int | None], money: Money) -> list[str]:
    """All to the same decimals, which are those of their sum alone."""
    known = [nano or 0 for nano in parts_nano]
    total = money.amount(sum(known))
    is_small = money.decimals and 0 < total < SMALL_AMOUNT
    decimals = SMALL_AMOUNT_DECIMALS if is_small else money.decimals
    scale = 10**decimals

    def text(nano: int | None, units: int) -> str:
        if nano is None:
            return UNKNOWN
        if nano and not units:
            return f"<{money.symbol}{formats.decimal(1 / scale, decimals)}"
        return money.symbol + formats.decimal(units / scale, decimals)

    return list(map(text, parts_nano, apportioned(round(Fraction(total) * scale), known)))


def percents(sizes: Sequence[int | None]) -> list[str]:
    def text(size: int | None, pct: int) -> str:
        if size is None or not any(sizes):
            return UNKNOWN
        return "<1%" if size and not pct else formats.percent(pct)

    return list(map(text, sizes, apportioned(100, [size or 0 for size in sizes])))
