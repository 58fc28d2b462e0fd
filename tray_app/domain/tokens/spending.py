"""Tokens and cash by part, summed over calls."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.entry import Entry
from tray_app.domain.price import Quote, Rates
from tray_app.domain.tokens.attribution import Prompt, Split
from tray_app.domain.tokens.categories import OUTPUT_PART, THINKING_PART
from tray_app.domain.usage import Usage

# Shares out a provider's charge where no rate is known.
USUAL_PROPORTIONS = Rates(input=100, cache_read=10, cache_write=125, output=500)


class SplitCall(NamedTuple):
    """A ledger entry with all that attribution and replay need to know about it."""

    entry: Entry
    quote: Quote
    prompt: Prompt | None
    split: Split
    job: str = ""

    @property
    def rates(self) -> Rates:
        rates = self.quote.rates
        return rates if rates and any(rates) else USUAL_PROPORTIONS

    def miss_cost_nano(self) -> float:
        """What the missed tokens cost beyond a cache read."""
        usage, rates = self.entry.usage, self.rates
        extra = self.split.missed_tokens(self.entry) * (
            _uncached_rate(usage, rates) - rates.cache_read
        )
        return self.entry.cost_nano * extra / (list_pico(usage, rates) or 1)


def list_pico(usage: Usage, rates: Rates) -> int:
    return sum(count * rate for count, rate in zip(usage, rates, strict=False))


class Spending:
    def __init__(self) -> None:
        self.tokens: Counter[str] = Counter()
        self.cost_nano: dict[str, float] = {}

    def add(
        self,
        tokens: Mapping[str, int],
        cached: Mapping[str, float],
        usage: Usage,
        rates: Rates,
        cost_nano: float,
    ) -> None:
        """One call. A cached token is cheap, and the parts' costs sum to the call's."""
        thinking = min(usage.reasoning_tokens, usage.output_tokens)
        output = {OUTPUT_PART: usage.output_tokens - thinking, THINKING_PART: thinking}
        counts, costs = self.tokens, self.cost_nano
        scale = cost_nano / (list_pico(usage, rates) or 1)
        fresh = _uncached_rate(usage, rates) * scale
        discount = fresh - rates.cache_read * scale
        for part, count in tokens.items():
            counts[part] += count
            costs[part] = costs.get(part, 0) + count * fresh - cached[part] * discount
        for part, count in output.items():
            counts[part] += count
            costs[part] = costs.get(part, 0) + count * rates.output * scale

    def add_call(self, call: SplitCall) -> None:
        entry, split = call.entry, call.split
        cached = split.cached(entry.cache_read_tokens)
        self.add(split.tokens, cached, entry.usage, call.rates, entry.cost_nano)


def _uncached_rate(usage: Usage, rates: Rates) -> float:
    fresh, written = usage.input_tokens, usage.cache_write_tokens
    return (fresh * rates.input + written * rates.cache_write) / ((fresh + written) or 1)
