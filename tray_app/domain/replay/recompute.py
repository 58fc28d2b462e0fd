"""Recorded calls under another configuration. No model is called."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy

from tray_app.domain.entry import Flag
from tray_app.domain.prices import PLAN, Quote, price_of
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.calls import FRESH, READ, WRITTEN, Array, Calls, distinct, prompt_tokens
from tray_app.domain.tokens.categories import RESULT
from tray_app.domain.tokens.shares import Comparison
from tray_app.domain.tokens.spending import (
    LONG_CACHE_LIFE_S,
    cached,
    list_pico,
    misses_of,
    weights,
)
from tray_app.domain.usage import MAIN, REVIEW, Usage

TRIMMED_SHARE = 1 / 3


class Schedule(Protocol):
    tier_sizes: Sequence[int]

    def quote(self, at: float, prompt_tokens: int, long_cache: bool) -> Quote: ...


Schedules = Callable[[int, str, str], Schedule]
"""The quotes of a route with another model and provider. Empty text keeps the route's own."""


class Outcome(NamedTuple):
    calls: Calls
    comparisons: dict[int, Comparison]
    """By day."""


class Replay:
    """Give it the calls in the order of their days."""

    def __init__(self, change: Change, schedules: Schedules) -> None:
        self._change = change
        self._schedules = schedules
        self._excess: dict[tuple[int, str], dict[str, float]] = {}

    def outcome(self, calls: Calls) -> Outcome:
        places = self._places(calls)
        after = self._changed(calls if places is None else calls.where(places))
        kept = slice(None) if places is None else places
        # A call that no longer happens costs nothing, which is a known price.
        after_nano, is_left_out = numpy.zeros_like(calls.cost_nano), calls.flagged(Flag.UNPRICED)
        after_nano[kept] = after.cost_nano
        is_left_out[kept] |= after.flagged(Flag.UNPRICED)
        tokens = calls.total_tokens

        def comparison(rows: Array) -> Comparison:
            return Comparison(
                before_nano=int(calls.cost_nano[rows & ~is_left_out].sum()),
                after_nano=int(after_nano[rows & ~is_left_out].sum()),
                left_out_tokens=int(tokens[rows & is_left_out].sum()),
            )

        return Outcome(after, {day: comparison(calls.day == day) for day in distinct(calls.day)})

    def _places(self, calls: Calls) -> Array | None:
        """The calls that still happen, in the order that the change needs. None: all, as given."""
        change = self._change
        if not change.most_steps and not change.result_cap_tokens:
            return None
        places: Array = numpy.arange(calls.rows)
        if change.result_cap_tokens:
            places = numpy.lexsort((calls.purpose, calls.session))
        return places[calls.step[places] <= change.most_steps] if change.most_steps else places

    def _changed(self, calls: Calls) -> Calls:
        change = self._change
        after = calls
        if change.without or change.trimmed or change.result_cap_tokens:
            after = self._shortened(calls, self._removed(calls))
        after = self._repriced(calls, after)
        return self._halved(after) if change.halved else after

    def _removed(self, calls: Calls) -> Array:
        change = self._change
        shares = numpy.zeros_like(calls.tokens, float)
        if change.result_cap_tokens and calls.rows:
            shares[:, calls.columns(_is_result)] = self._excess_shares(calls)
        least = [
            1 if part in change.without else TRIMMED_SHARE * (part in change.trimmed)
            for part in calls.parts
        ]
        removed: Array = _whole(calls.tokens * numpy.maximum(shares, least))
        return removed

    def _excess_shares(self, calls: Calls) -> Array:
        """How much of each tool's results lies over the cap. A share survives a compression."""
        results, names = calls.columns(_is_result), list(filter(_is_result, calls.parts))
        size, new = numpy.maximum(calls.tokens[:, results], 1), calls.new[:, results]
        kept, shares = 1 - new / size, numpy.maximum(new - self._change.result_cap_tokens, 0) / size
        turns = (calls.session[1:] != calls.session[:-1]) | (
            calls.purpose[1:] != calls.purpose[:-1]
        )
        firsts, lasts = numpy.r_[True, turns].nonzero()[0], numpy.r_[turns, True].nonzero()[0]
        lanes = list(
            zip(calls.session[firsts].tolist(), calls.purpose[firsts].tolist(), strict=True)
        )
        for lane, first in zip(lanes, firsts, strict=True):
            if earlier := self._excess.get(lane):
                shares[first] += kept[first] * [earlier.get(name, 0) for name in names]
        kept[firsts] = 0
        # shares[n] += kept[n] * shares[n - 1] for all rows at once, doubling the reach each time.
        reach = 1
        while kept[reach:].any():
            shares[reach:] += kept[reach:] * shares[:-reach]
            kept[reach:] *= kept[:-reach]
            reach *= 2
        for lane, its in zip(lanes, shares[lasts].tolist(), strict=True):
            if any(its):
                self._excess.setdefault(lane, {}).update(zip(names, its, strict=True))
        excess: Array = shares
        return excess

    def _shortened(self, calls: Calls, removed: Array) -> Calls:
        old = removed
        if cap := self._change.result_cap_tokens:
            just_cut = numpy.maximum(calls.new - cap, 0) * calls.columns(_is_result)
            old = numpy.maximum(removed - just_cut, 0)
        cached_share = numpy.minimum(cached(calls) / numpy.maximum(calls.tokens - calls.new, 1), 1)
        read = numpy.maximum(calls.usage[:, READ] - _whole((old * cached_share).sum(1)), 0)
        usage = _rebucketed(calls.usage, calls.prompt_tokens - removed.sum(1), read)
        tokens = calls.tokens - removed
        return calls._replace(tokens=tokens, new=numpy.minimum(calls.new, tokens), usage=usage)

    def _repriced(self, calls: Calls, after: Calls) -> Calls:
        change = self._change
        is_side = (calls.purpose != MAIN) & (calls.purpose != REVIEW) & bool(change.side_model)
        is_moved = is_side | bool(change.model or change.provider)
        may_leave_tier = (calls.tier_above_tokens > 0) & (after.prompt_tokens < calls.prompt_tokens)
        terms = self._terms(after, is_moved | may_leave_tier | change.long_cache, is_side)
        rates, pricing, outlasts = terms[:, :4], terms[:, 4], terms[:, 5] > 0
        # Stored rates stand unless the change is what alters them.
        takes_rates = is_moved | ((may_leave_tier | outlasts) & calls.rates.any(1))
        rates = numpy.where(takes_rates[:, None], rates, calls.rates)
        usage = self._cured(calls, after.usage, outlasts & takes_rates)
        # A provider that charges for cache writes needs one for all that is later read.
        pays = is_moved & (rates[:, WRITTEN] > rates[:, FRESH]) & (usage[:, READ] > 0)
        pays &= usage[:, WRITTEN] == 0
        usage[pays, WRITTEN], usage[pays, FRESH] = usage[pays, FRESH], 0
        # In proportion, which also holds for a charge that the provider reported.
        was, now = list_pico(calls.usage, weights(calls.rates)), list_pico(usage, weights(rates))
        scaled = calls.cost_nano * numpy.where(was > 0, now / numpy.maximum(was, 1), 1)
        listed = (list_pico(usage, rates) + 500) // 1000 * (pricing & Flag.ESTIMATED > 0)
        return after._replace(
            usage=usage,
            rates=rates,
            cost_nano=_whole(numpy.where(is_moved, listed, scaled)),
            flags=numpy.where(is_moved, calls.flags & ~Flag.PRICING | pricing, calls.flags),
        )

    def _terms(self, calls: Calls, rows: Array, is_side: Array) -> Array:
        """`_terms_of` each row's new quote. A route has one in a quarter of an hour and a tier."""
        change, terms = self._change, numpy.zeros((calls.rows, 6), numpy.int64, "F")
        sizes = calls.prompt_tokens // numpy.maximum(calls.calls, 1)
        long_cache = calls.flagged(Flag.LONG_CACHE) | change.long_cache
        lanes = 2 * calls.route + is_side
        for lane in distinct(lanes[rows]):
            its = (rows & (lanes == lane)).nonzero()[0]
            model = change.side_model if lane % 2 else change.model
            schedule = self._schedules(lane // 2, model, change.provider)
            tiers = numpy.searchsorted(schedule.tier_sizes, sizes[its])
            keys = (calls.at[its] // 900 * (len(schedule.tier_sizes) + 1) + tiers) * 2
            _keys, firsts, places = numpy.unique(keys + long_cache[its], True, True)
            samples = (column[its[firsts]].tolist() for column in (calls.at, sizes, long_cache))
            terms[its] = numpy.array(list(map(_terms_of, map(schedule.quote, *samples))))[places]
        return terms

    def _cured(self, calls: Calls, usage: Array, outlasts: Array) -> Array:
        cures = self._change.cured_misses
        if not cures and not outlasts.any():
            return usage.copy("F")
        missed, cause, _cost = misses_of(calls)
        routes = [route for route in distinct(calls.route) if f"route:{route}" in cures]
        is_cured = outlasts & (cause == "pause") & (calls.pause_s <= LONG_CACHE_LIFE_S)
        is_cured |= numpy.isin(cause, list(cures)) | numpy.isin(calls.route, routes)
        prompt = prompt_tokens(usage)
        unrepeated = calls.prompt_tokens - calls.usage[:, READ] - missed
        reach = (prompt - unrepeated) * (is_cured & (missed > 0))
        return _rebucketed(usage, prompt, numpy.maximum(usage[:, READ], reach))

    def _halved(self, calls: Calls) -> Calls:
        rows = numpy.zeros(calls.rows, bool)
        for kind, _colon, name in (target.partition(":") for target in self._change.halved):
            rows |= (calls.job if kind == "job" else calls.purpose) == name

        def half(counts: Array) -> Array:
            # Of the running sum, so that the parts and the usage still agree to the token.
            halves: Array = numpy.diff(counts.cumsum(1) >> rows[:, None], prepend=0)
            return halves

        tokens = half(calls.tokens)
        return calls._replace(
            tokens=tokens,
            new=numpy.minimum(calls.new, tokens),
            usage=half(calls.usage),
            cost_nano=calls.cost_nano >> rows,
        )


@lru_cache(maxsize=1024)
def _terms_of(quote: Quote) -> tuple[int, ...]:
    """The four rates, the pricing flags, and whether cache writes last an hour."""
    # Nothing says that a plan covers a model which no catalogue knows.
    is_unknown = quote.kind == PLAN and quote.rates is None
    flags = Flag.UNPRICED if is_unknown else price_of(Usage(), quote).flags
    return (*(quote.rates or (0, 0, 0, 0)), flags, quote.long_cache)


def _rebucketed(usage: Array, prompt: Array, read: Array) -> Array:
    """What is not read from the cache stays fresh and written in the call's own proportion."""
    read = numpy.minimum(read, prompt)
    uncached, before = prompt - read, usage[:, FRESH] + usage[:, WRITTEN]
    written = _whole(uncached * (usage[:, WRITTEN] / numpy.maximum(before, 1)))
    return numpy.vstack([uncached - written, read, written, usage.T[WRITTEN + 1 :]]).T


def _is_result(part: str) -> bool:
    return part.startswith(RESULT)


def _whole(numbers: Array) -> Array:
    return numbers.round().astype(numpy.int64)
