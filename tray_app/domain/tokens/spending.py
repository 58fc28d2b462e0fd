"""Shares each call's cash out over its parts, and finds what cache misses cost."""

from typing import NamedTuple

import numpy

from tray_app.domain.entry import Flag
from tray_app.domain.prices import Rates
from tray_app.domain.tokens.calls import (
    FRESH,
    OUTPUT,
    READ,
    REASONING,
    WRITTEN,
    Array,
    Calls,
    distinct,
)
from tray_app.domain.tokens.categories import OUTPUT_PART, THINKING_PART, is_fixed
from tray_app.domain.tokens.shares import Share, Use
from tray_app.domain.usage import MAIN

# Shares out a provider's charge where no rate is known.
USUAL_PROPORTIONS = Rates(input=100, cache_read=10, cache_write=125, output=500)
CACHE_LIFE_S, LONG_CACHE_LIFE_S = 300, 3600
LEAST_CACHED_TOKENS = 1024


class Misses(NamedTuple):
    """What the call before sent, and this one paid for again although a cache could hold it."""

    tokens: Array
    cause: Array
    cost_nano: Array
    """Beyond that of a cache read."""

    def by_cause(self, rows: Array) -> dict[str, Share]:
        rows = rows & (self.tokens > 0)
        causes = {cause: rows & (self.cause == cause) for cause in distinct(self.cause[rows])}
        return {
            cause: Share(
                int(self.tokens[its].sum()), float(self.cost_nano[its].sum()), int(its.sum())
            )
            for cause, its in causes.items()
        }


def use_of(calls: Calls) -> Use:
    return Use._make(_uses(calls).sum(1).tolist())


def daily_use(calls: Calls) -> dict[int, Use]:
    order = calls.day.argsort(kind="stable")
    days, firsts = numpy.unique(calls.day[order], return_index=True)
    sums = numpy.add.reduceat(_uses(calls)[:, order], firsts, 1)
    return dict(zip(days.tolist(), map(Use._make, sums.T.tolist()), strict=True))


def by_part(calls: Calls) -> dict[str, Share]:
    """A cached token is cheap, and the parts' costs sum to the calls'."""
    uncached_nano, read_nano, output_nano = _token_costs(calls)
    costs = uncached_nano @ calls.tokens - (uncached_nano - read_nano) @ cached(calls)
    thinking = numpy.minimum(calls.usage[:, REASONING], calls.usage[:, OUTPUT])
    answers = {OUTPUT_PART: calls.usage[:, OUTPUT] - thinking, THINKING_PART: thinking}
    is_unpriced = calls.flagged(Flag.UNPRICED)

    def share(counts: Array, cost_nano: float) -> Share:
        unpriced = int(counts[is_unpriced].sum())
        return Share(tokens=int(counts.sum()), cost_nano=float(cost_nano), unpriced_tokens=unpriced)

    prompt = dict(zip(calls.parts, map(share, calls.tokens.T, costs), strict=True))
    return prompt | {part: share(counts, counts @ output_nano) for part, counts in answers.items()}


def cached(calls: Calls) -> Array:
    """The cache covers schemas and system prompt first, then older messages, then new ones."""
    old, fixed = calls.tokens - calls.new, calls.columns(is_fixed)
    layers = numpy.stack([old[:, fixed].sum(1), old[:, ~fixed].sum(1), calls.new.sum(1)])
    reaching = calls.usage[:, READ] - (layers.cumsum(0) - layers)
    prefix, history, latest = (reaching / numpy.maximum(layers, 1)).clip(0, 1)[:, :, None]
    covered: Array = old * numpy.where(fixed, prefix, history) + calls.new * latest
    return covered


def misses_of(calls: Calls) -> Misses:
    repeated = numpy.minimum(calls.previous_tokens, calls.prompt_tokens)
    missed = repeated - calls.usage[:, READ]
    missed *= missed > numpy.maximum(LEAST_CACHED_TOKENS, repeated // 2)
    life_s = numpy.where(calls.flagged(Flag.LONG_CACHE), LONG_CACHE_LIFE_S, CACHE_LIFE_S)
    unchanged = numpy.where(calls.pause_s > life_s, "pause", "other")
    uncached_nano, read_nano, _output_nano = _token_costs(calls)
    cause = numpy.where(calls.change == "", unchanged, calls.change)
    return Misses(missed, cause, missed * (uncached_nano - read_nano))


def cacheable(calls: Calls) -> Array:
    """Which are main calls on a route that reports caching."""
    main = (calls.purpose == MAIN) & (calls.prompt_tokens > 0) & ~calls.flagged(Flag.IMPORTED)
    caching = calls.route[main & calls.usage[:, [READ, WRITTEN]].any(1)]
    rows: Array = main & numpy.isin(calls.route, caching)
    return rows


def fits(calls: Calls) -> dict[int, tuple[int, int, int]]:
    """By route: billed tokens, those expected from the sizes, and calls."""
    seen, billed, expected = calls.expected_tokens > 0, calls.prompt_tokens, calls.expected_tokens
    routes = {route: seen & (calls.route == route) for route in distinct(calls.route[seen])}
    return {
        route: (int(billed[rows].sum()), int(expected[rows].sum()), int(rows.sum()))
        for route, rows in routes.items()
    }


def weights(rates: Array) -> Array:
    known = numpy.array(rates, float, order="F")
    known[~known.any(1)] = USUAL_PROPORTIONS
    return known


def list_pico(usage: Array, rates: Array) -> Array:
    """As floats: a sum of calls at a high rate overflows 64 bits."""
    pico: Array = (usage[:, :REASONING] * rates.astype(float)).sum(1)
    return pico


def _uses(calls: Calls) -> Array:
    """A row for each field of `Use`."""
    tokens, unsized = calls.total_tokens, calls.calls * calls.flagged(Flag.SUMMED)
    unpriced, plan, local, approximate = (
        tokens * calls.flagged(flag)
        for flag in (Flag.UNPRICED, Flag.PLAN, Flag.LOCAL, Flag.APPROXIMATE)
    )
    return numpy.stack([tokens, calls.cost_nano, unpriced, unsized, plan, local, approximate])


def _token_costs(calls: Calls) -> tuple[Array, Array, Array]:
    """The cash for one uncached, one cached and one output token of each call."""
    usage, rates = calls.usage, weights(calls.rates)
    nano = rates * (calls.cost_nano / numpy.maximum(list_pico(usage, rates), 1))[:, None]
    fresh, written = usage[:, FRESH], usage[:, WRITTEN]
    uncached = fresh * nano[:, FRESH] + written * nano[:, WRITTEN]
    return uncached / numpy.maximum(fresh + written, 1), nano[:, READ], nano[:, OUTPUT]
