"""Rates, and what a call costs at them."""

from typing import NamedTuple

from tray_app.domain.entry import Cost, Flag
from tray_app.domain.usage import Usage

METERED, PLAN, LOCAL, UNPRICED = KINDS = ("metered", "plan", "local", "unpriced")
NANO_PER_USD = 10**9
PICO_PER_RATE = 10**6  # a rate of $1 per million tokens, in pico-dollars per token
MAX_RATE_USD = 10_000
RATE_NAMES = ("input", "output", "cache_read", "cache_write")


class Rates(NamedTuple):
    """Pico-dollars per token, so that every published rate is an integer."""

    input: int
    cache_read: int
    cache_write: int
    output: int


class Quote(NamedTuple):
    """How a call is paid for, at which rates, and who says so."""

    kind: str
    rates: Rates | None = None
    source: str = ""
    """`user`, `live`, `remembered`, `correction`, `genai-prices`, `models.dev` or `free-id`."""
    as_of: str = ""
    borrowed_from: str = ""
    tier_above_tokens: int = 0
    peak: bool = False
    long_cache: bool = False
    inferred: bool = False
    service_tier: str = ""
    region: str = ""
    router: str = ""
    """Whose fee is in the rates."""


class Price(NamedTuple):
    flags: int
    cost: Cost


_KIND_FLAGS = {METERED: Flag.ESTIMATED, PLAN: Flag.PLAN, LOCAL: Flag.LOCAL, UNPRICED: Flag.UNPRICED}


def price_of(usage: Usage, quote: Quote, charge_nano: int | None = None) -> Price:
    """The provider's charge, where there is one, is the cash; rates still give the list value."""
    flags = _KIND_FLAGS[quote.kind]
    # A charge of nothing confirms a plan or a local model; it does not turn them into cash.
    if charge_nano or (charge_nano == 0 and quote.kind in (METERED, UNPRICED)):
        flags = Flag.BILLED
    elif quote.borrowed_from or quote.inferred:
        flags |= Flag.APPROXIMATE
    rates = quote.rates
    if rates is None:
        return Price(flags, Cost(cost_nano=charge_nano or 0))
    prompt_pico = (
        usage.input_tokens * rates.input
        + usage.cache_read_tokens * rates.cache_read
        + usage.cache_write_tokens * rates.cache_write
    )
    list_nano = nano_of(prompt_pico + usage.output_tokens * rates.output)
    if flags & Flag.PLAN:
        return Price(flags | Flag.LISTED, Cost(list_nano=list_nano))
    cost = Cost(
        cost_nano=list_nano if charge_nano is None else charge_nano,
        list_nano=list_nano,
        savings_nano=nano_of(usage.prompt_tokens * rates.input - prompt_pico),
    )
    return Price(flags | Flag.LISTED, cost)


def nano_of(pico: int) -> int:
    return (pico + 500) // 1000


class RouteRule(NamedTuple):
    """What the user says about routes. An empty `provider` or `model` stands for any.

    `provider` is a provider id or a host. Rates are US dollars per million tokens.
    """

    provider: str = ""
    model: str = ""
    kind: str | None = None
    alias: str | None = None
    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None

    @property
    def target(self) -> tuple[str, str]:
        """There is one rule for each."""
        return self.provider, self.model

    @property
    def rates(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in RATE_NAMES}

    @property
    def says_nothing(self) -> bool:
        return self == RouteRule(self.provider, self.model)
