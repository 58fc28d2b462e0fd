"""Recorded calls under another configuration. No model is called."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.price import Quote, price_of
from tray_app.domain.tokens.attribution import LONG_CACHE_LIFE_S, apportion
from tray_app.domain.tokens.categories import RESULT
from tray_app.domain.tokens.spending import USUAL_PROPORTIONS, Spending, SplitCall, list_pico
from tray_app.domain.usage import MAIN, REVIEW, Usage

TRIMMED_SHARE = 1 / 3


class Change(NamedTuple):
    """Changes combine, and a token that two of them would save is saved once."""

    without: frozenset[str] = frozenset()
    trimmed: frozenset[str] = frozenset()
    """Parts that lose a third."""
    model: str = ""
    provider: str = ""
    side_model: str = ""
    """For titles, compression and other side calls."""
    long_cache: bool = False
    result_cap_tokens: int = 0
    most_steps: int = 0
    cured_misses: frozenset[str] = frozenset()
    """Causes of cache misses, or `route:<key>` for all of a route's."""
    halved: frozenset[str] = frozenset()
    """`job:<id>` or `purpose:<name>`: such calls happen half as often."""

    def joined(self, other: "Change") -> "Change":
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return Change._make(a | b if isinstance(a, frozenset) else a or b for a, b in pairs)

    def plain(self) -> dict[str, Any]:
        return {
            k: sorted(v) if isinstance(v, frozenset) else v for k, v in self._asdict().items() if v
        }

    @classmethod
    def from_plain(cls, fields: dict[str, Any]) -> "Change":
        typed: dict[str, Any] = {
            k: frozenset(v) if isinstance(v, list) else v for k, v in fields.items()
        }
        return cls(**typed)


Requote = Callable[[SplitCall, str, str, int, bool], Quote]
"""The quote for a call with another model and provider, prompt size and cache lifetime."""


class Side(NamedTuple):
    """Before or after."""

    spending: Spending
    daily_tokens: Counter[int]
    daily_cost_nano: Counter[int]
    unpriced_tokens: Counter[int]

    @classmethod
    def empty(cls) -> "Side":
        return cls(Spending(), Counter(), Counter(), Counter())

    @property
    def tokens(self) -> int:
        return self.daily_tokens.total()

    @property
    def cost_nano(self) -> int:
        return self.daily_cost_nano.total()


class Replay:
    """Give it each session's calls in time order."""

    def __init__(self, change: Change, requote: Requote, *, by_part: bool = True) -> None:
        self.result = Side.empty()
        self._change = change
        self._requote = requote
        self._by_part = by_part
        self._removes = bool(change.without or change.trimmed or change.result_cap_tokens)
        self._excess: dict[tuple[int, str], dict[str, float]] = {}

    def add_all(self, calls: Iterable[SplitCall]) -> Side:
        for call in calls:
            self.add(call)
        return self.result

    def add(self, call: SplitCall) -> None:
        change, entry = self._change, call.entry
        if change.most_steps and (entry.step or 0) > change.most_steps:
            return
        model, provider = change.model, change.provider
        if change.side_model and entry.purpose not in (MAIN, REVIEW):
            model = change.side_model
        removed = self._removed(call) if self._removes else {}
        tokens = (
            {p: n - removed.get(p, 0) for p, n in call.split.tokens.items()}
            if removed
            else call.split.tokens
        )
        usage = self._usage(call, removed)
        quote, is_moved = call.quote, bool(model or provider)
        long_cache = change.long_cache or entry.flags & Flag.LONG_CACHE > 0
        if is_moved or change.long_cache or (removed and quote.tier_above_tokens):
            size = usage.prompt_tokens // max(1, entry.calls)
            quote = self._requote(call, model, provider, size, long_cache)
            if not is_moved and not (quote.long_cache or call.quote.tier_above_tokens):
                quote = call.quote
        usage = self._with_cache(call, usage, quote, is_moved)
        cost_nano, unpriced = entry.cost_nano, entry.flags & Flag.UNPRICED
        if is_moved:
            price = price_of(usage, quote)
            cost_nano, unpriced = price.cost_nano, price.flags & Flag.UNPRICED
        elif usage != entry.usage or quote != call.quote:
            # In proportion, which also holds for a charge that the provider reported.
            after = list_pico(usage, call._replace(quote=quote).rates)
            cost_nano = round(cost_nano * after / (list_pico(entry.usage, call.rates) or 1))
        if change.halved and {f"job:{call.job}", f"purpose:{entry.purpose}"} & change.halved:
            usage, cost_nano = Usage(*(count // 2 for count in usage)), cost_nano // 2
            tokens = apportion(usage.prompt_tokens, tokens)
        result = self.result
        result.daily_tokens[entry.day] += usage.total_tokens
        result.daily_cost_nano[entry.day] += cost_nano
        result.unpriced_tokens[entry.day] += usage.total_tokens if unpriced else 0
        if self._by_part:
            new = {part: min(count, tokens.get(part, 0)) for part, count in call.split.new.items()}
            cached = call.split._replace(tokens=tokens, new=new).cached(usage.cache_read_tokens)
            rates = quote.rates if quote.rates and any(quote.rates) else USUAL_PROPORTIONS
            result.spending.add(tokens, cached, usage, rates, cost_nano)

    def _removed(self, call: SplitCall) -> dict[str, int]:
        change, tokens = self._change, call.split.tokens
        removed = {
            part: round(tokens[part] * TRIMMED_SHARE) for part in change.trimmed & tokens.keys()
        }
        if cap := change.result_cap_tokens:
            # Kept as a share of the part, so that it survives a compression.
            shares = self._excess.setdefault((call.entry.session, call.entry.purpose), {})
            for part, count in call.split.new.items():
                if part.startswith(RESULT) and tokens[part]:
                    older = shares.get(part, 0) * (tokens[part] - count)
                    shares[part] = (older + max(0, count - cap)) / tokens[part]
            for part in shares.keys() & tokens.keys():
                removed[part] = max(removed.get(part, 0), round(shares[part] * tokens[part]))
        return removed | {part: tokens[part] for part in change.without & tokens.keys()}

    def _usage(self, call: SplitCall, removed: dict[str, int]) -> Usage:
        usage, split, cap = call.entry.usage, call.split, self._change.result_cap_tokens
        if not (total := sum(removed.values())):
            return usage
        cached, from_cache = split.cached(usage.cache_read_tokens), 0.0
        for part, count in removed.items():
            new = split.new.get(part, 0)
            old = count - (max(0, new - cap) if cap and part.startswith(RESULT) else 0)
            from_cache += max(0, old) * min(1, cached[part] / max(1, split.tokens[part] - new))
        read = usage.cache_read_tokens - min(usage.cache_read_tokens, round(from_cache))
        return _rebucketed(usage, usage.prompt_tokens - total, read)

    def _with_cache(self, call: SplitCall, usage: Usage, quote: Quote, is_moved: bool) -> Usage:
        change, entry, split = self._change, call.entry, call.split
        if (change.cured_misses or quote.long_cache) and (missed := split.missed_tokens(entry)):
            cause = split.miss_cause(entry)
            outlasted = quote.long_cache and cause == "pause" and split.pause_s <= LONG_CACHE_LIFE_S
            if outlasted or {cause, f"route:{entry.route}"} & change.cured_misses:
                unrepeated = entry.usage.prompt_tokens - entry.cache_read_tokens - missed
                read = max(usage.cache_read_tokens, usage.prompt_tokens - unrepeated)
                usage = _rebucketed(usage, usage.prompt_tokens, read)
        # A provider that charges for cache writes needs one for all that is later read.
        pays_to_write = is_moved and quote.rates and quote.rates.cache_write > quote.rates.input
        if pays_to_write and usage.cache_read_tokens and not usage.cache_write_tokens:
            usage = usage._replace(input_tokens=0, cache_write_tokens=usage.input_tokens)
        return usage


def _rebucketed(usage: Usage, prompt_tokens: int, read: int) -> Usage:
    """What is not read from the cache stays fresh and written in the call's own proportion."""
    read = min(read, prompt_tokens)
    uncached, before = prompt_tokens - read, usage.input_tokens + usage.cache_write_tokens
    written = uncached * usage.cache_write_tokens // before if before else 0
    return Usage(uncached - written, read, written, *usage[3:])
