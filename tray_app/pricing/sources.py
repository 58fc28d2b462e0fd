"""Finds the tariffs that speak for a model, best first."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tray_app.pricing.corrections import Corrections
from tray_app.pricing.live_catalogues import LiveCatalogues
from tray_app.pricing.routes import OLLAMA_CLOUD_SUFFIX, ROUTING_SUFFIX
from tray_app.pricing.table import RateTable
from tray_app.pricing.tariff import Period, Tariff, Tier

_DATE_SUFFIX = re.compile(r"[-@]20\d\d-?[01]\d-?[0-3]\d$")
# Resellers mark models up and down, so the maker's own rate is borrowed first.
_LENDERS = (
    *("anthropic", "openai", "google", "xai", "deepseek", "mistral", "moonshotai", "zai"),
    *("minimax", "alibaba", "xiaomi", "stepfun-ai", "openrouter"),
)
# These name a model `vendor/model`, and the bare name can be another model or another price.
_VENDOR_IN_ID = (
    "openrouter",
    "kilo",
    "huggingface",
    "deepinfra",
    "novita-ai",
    "nvidia",
    "nous",
    "vercel",
)


class Found(NamedTuple):
    catalogue: str
    model: str
    cached: Tariff | None
    """From Hermes' cache, or remembered from it."""
    published: Tariff | None
    borrowed: bool = False

    @property
    def tariffs(self) -> list[Tariff]:
        return [tariff for tariff in (self.cached, self.published) if tariff]

    def choose(self, at: float, prompt_tokens: int) -> tuple[Tariff, Period]:
        """The cached figure, unless the published tariff knows this call's date or tier."""
        cached, published = self.cached, self.published
        if cached is None or published is None:
            return self.tariffs[0], self.tariffs[0].period_at(at)
        flat, period = cached.periods[0], published.period_at(at)
        is_dated = len(published.periods) > 1
        knows_date = is_dated and (
            period is not published.periods[-1] or any(map(flat.same_base, published.periods))
        )
        knows_tier = len(flat.tiers) == 1 and period.tier_for(prompt_tokens).above_tokens > 0
        if knows_date or knows_tier or cached.as_of < published.as_of:
            return published, period
        return cached, flat


class Sources:
    def __init__(
        self,
        table: RateTable,
        corrections: Corrections,
        live: LiveCatalogues,
        remembered: Mapping[tuple[str, str], Tariff],
        on_live_rate: Callable[[str, str, Tariff], None],
    ) -> None:
        self._table = table
        self._corrections = corrections
        self._live = live
        self._remembered = remembered
        self._on_live_rate = on_live_rate

    def find(self, catalogue: str, model: str) -> Found | None:
        names = _spellings(catalogue, model.lower())
        for name in names if catalogue else ():
            if found := self._in_catalogue(catalogue, name):
                return found
        if any(name.endswith(":free") for name in names):
            free = Tariff.undated("free-id", "", (Tier(0, 0, 0),))
            return Found(catalogue, model, None, free)
        for lender, name in self._lenders(catalogue, names):
            found = self._in_catalogue(lender, name)
            # Someone else's zero is a plan or a promotion, not this route's price.
            if found and not any(tariff.is_free_now for tariff in found.tariffs):
                return found._replace(borrowed=True)
        return None

    def _lenders(self, catalogue: str, names: list[str]) -> Iterator[tuple[str, str]]:
        """Other catalogues that may list the model, each with its name there."""
        # A proxy names a model `host/model`, which says whose list price applies.
        host, _, hosted = names[0].partition("/")
        if hosted and not catalogue and self._table.has_catalogue(host):
            yield from ((host, name) for name in _spellings(host, hosted))
        for name in names:
            listing = self._table.catalogues_with(name)
            for lender in sorted(listing, key=lambda c: (*_LENDERS, c).index(c)):
                yield lender, name

    def _in_catalogue(self, catalogue: str, name: str) -> Found | None:
        cached = self._live.tariff(catalogue, name)
        if cached:
            self._on_live_rate(catalogue, name, cached)
        cached = cached or self._remembered.get((catalogue, name))
        published = self._corrections.tariff(catalogue, name) or self._table.tariff(catalogue, name)
        return Found(catalogue, name, cached, published) if cached or published else None


def _spellings(catalogue: str, model: str) -> list[str]:
    """The exact id first. No prefix matching: `:free`, `-mini` and a region change the price."""
    names = [model, ROUTING_SUFFIX.sub("", model)]
    if catalogue == "ollama-cloud":
        names.append(OLLAMA_CLOUD_SUFFIX.sub("", model))
    if catalogue and catalogue not in _VENDOR_IN_ID:
        names += [name.partition("/")[2] or name for name in names]
    names += [_DATE_SUFFIX.sub("", name) for name in names]
    return list(dict.fromkeys(names))
