"""The quote for a call: its route's kind, the rates in force, and their source."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from tray_app.domain.prices import LOCAL, METERED, PLAN, UNPRICED, Quote, RouteRule
from tray_app.domain.usage import Route
from tray_app.pricing.corrections import Corrections
from tray_app.pricing.live_catalogues import CacheFiles, LiveCatalogues
from tray_app.pricing.routes import Billing, Routes
from tray_app.pricing.sources import Found, Sources
from tray_app.pricing.table import RateTable
from tray_app.pricing.tariff import Tariff, Tier


class Pricer:
    """Resolves each route once. Make a new one when a rule or a catalogue changes."""

    def __init__(
        self,
        updated_table: Path,
        caches: CacheFiles,
        rules: Sequence[RouteRule] = (),
        remembered: Mapping[tuple[str, str], Tariff] | None = None,
        charging: Collection[Route] = (),
    ) -> None:
        """`charging` holds the routes on which a provider has reported a charge."""
        self.table = RateTable.newest(updated_table)
        self.routes = Routes(self.table)
        self.live_rates_seen: dict[tuple[str, str], Tariff] = {}
        self._corrections = Corrections()
        self._sources = Sources(
            self.table,
            self._corrections,
            LiveCatalogues(caches),
            remembered or {},
            lambda catalogue, model, t: self.live_rates_seen.update({(catalogue, model): t}),
        )
        self._rules = rules
        self._charging = charging
        self._schedules: dict[Route, Schedule] = {}

    def schedule(self, route: Route) -> "Schedule":
        if route not in self._schedules:
            self._schedules[route] = self._resolve(route)
        return self._schedules[route]

    def _resolve(self, route: Route) -> "Schedule":
        rules = rules_for(route, self._rules)
        alias = next((rule.alias for rule in rules if rule.alias), None)
        if alias:
            rules += rules_for(route._replace(model=alias), self._rules)
        billing = self.routes.billing(route)
        if billing.kind == LOCAL and route in self._charging:
            billing = Billing(UNPRICED)
        own = next(filter(None, map(_own_tariff, rules)), None)
        if kind := next((rule.kind for rule in rules if rule.kind), None):
            billing = Billing(kind, billing.catalogue)
        elif (own and billing.kind == LOCAL) or ((own or alias) and billing.kind == UNPRICED):
            billing = Billing(METERED, billing.catalogue)
        found = None
        if billing.kind in (METERED, PLAN) and own:
            found = Found("", route.model.lower(), None, own)
        elif billing.kind in (METERED, PLAN):
            found = self._sources.find(billing.catalogue, alias or route.model)
        return Schedule(billing, found, self._corrections, route.inferred)


def rules_for(route: Route, rules: Sequence[RouteRule]) -> list[RouteRule]:
    """The user's rules that cover a route, the narrowest first."""
    address = route.endpoint.partition("/")[0]
    places = [route.endpoint, address, route.host, route.provider.lower(), ""]
    covering = [r for r in rules if r.provider in places and r.model in (route.model.lower(), "")]
    return sorted(covering, key=lambda r: (not r.model, not r.provider, places.index(r.provider)))


def _own_tariff(rule: RouteRule) -> Tariff | None:
    if rule.input is None or rule.output is None:
        return None
    tier = Tier(0, rule.input, rule.output, rule.cache_read, rule.cache_write)
    return Tariff.undated("user", "", (tier,))


class Schedule:
    """One route's quotes. Calls between the same dates and tier thresholds share a quote."""

    def __init__(
        self, billing: Billing, found: Found | None, corrections: Corrections, inferred: bool
    ) -> None:
        self._billing = billing
        self._found = found
        self._inferred = inferred
        self._peak = corrections.peak(found.catalogue, found.model) if found else None
        self._long_factor = corrections.long_cache_factor(found.model) if found else None
        periods = [p for tariff in (found.tariffs if found else ()) for p in tariff.periods]
        self._dates = sorted({billing.plan_until, *(period.start for period in periods)})
        self.tier_sizes: Sequence[int] = sorted({t.above_tokens for p in periods for t in p.tiers})
        self._quotes: dict[tuple[int, int, bool, bool], Quote] = {}

    def quote(self, at: float, prompt_tokens: int, long_cache: bool = False) -> Quote:
        peak = self._peak is not None and self._peak.applies(at)
        dated, sized = bisect_right(self._dates, at), bisect_left(self.tier_sizes, prompt_tokens)
        key = (dated, sized, peak, long_cache)
        if key not in self._quotes:
            self._quotes[key] = self._work_out(at, prompt_tokens, peak, long_cache)
        return self._quotes[key]

    def _work_out(self, at: float, prompt_tokens: int, peak: bool, long_cache: bool) -> Quote:
        kind = PLAN if at < self._billing.plan_until else self._billing.kind
        if self._found is None:
            return Quote(UNPRICED if kind == METERED else kind)
        tariff, period = self._found.choose(at, prompt_tokens)
        tier = period.tier_for(prompt_tokens)
        long_rate = tier.cache_write_1h or (self._long_factor and self._long_factor * tier.input)
        long_cache = long_cache and bool(long_rate)
        factor = self._peak.factor if self._peak and peak else 1
        return Quote(
            kind,
            tier.rates(long_rate if long_cache else tier.cache_write, factor),
            tariff.source,
            tariff.as_of,
            self._found.catalogue if self._found.borrowed else "",
            tier.above_tokens,
            peak,
            long_cache,
            self._inferred,
        )
