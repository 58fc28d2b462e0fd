"""The catalogues that Hermes keeps on disk. They are someone else's files and may be anything."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tray_app.domain.usage import Route
from tray_app.pricing.routes import catalogue_listed_at
from tray_app.pricing.tariff import Tariff, Tier, iso_date, tier_from, tiers_from_models_dev

# Dollars per token, as OpenRouter, Vercel and Hermes' own copies name them.
_LISTED_NAMES = {
    "input": ("prompt", "input"),
    "output": ("completion", "output"),
    "cache_read": ("input_cache_read", "cache_read"),
    "cache_write": ("input_cache_write", "cache_write"),
}


class CacheFiles(NamedTuple):
    models_dev: Sequence[Path] = ()
    openrouter: Sequence[Path] = ()
    endpoints: Sequence[Path] = ()
    """Providers' own lists of models: `{base URL: {"models": {id: {"pricing": ...}}}}`."""


class LiveCatalogues:
    def __init__(self, files: CacheFiles) -> None:
        self._files = files
        self._loaded: dict[str, dict[str, Tariff]] = {}

    def tariff(self, catalogue: str, model: str) -> Tariff | None:
        if catalogue not in self._loaded:
            self._loaded[catalogue] = self._load(catalogue)
        return self._loaded[catalogue].get(model)

    def _load(self, catalogue: str) -> dict[str, Tariff]:
        """Later files win, and a provider's own list wins over models.dev's copy of it."""
        tariffs = {}
        for as_of, providers in _documents(self._files.models_dev):
            provider = _mapping(msgspec.json.decode(providers.get(catalogue, b"{}")))
            for name, model in _mapping(provider.get("models")).items():
                if tiers := tiers_from_models_dev(_mapping(model).get("cost")):
                    tariffs[name.lower()] = Tariff.undated("live", as_of, tiers)
        for as_of, models in self._own_lists(catalogue):
            for name, model in models.items():
                if tier := listed_tier(model):
                    tariffs[name.lower()] = Tariff.undated("live", as_of, (tier,))
        return tariffs

    def _own_lists(self, catalogue: str) -> Iterator[tuple[str, dict[str, Any]]]:
        if catalogue == "openrouter":
            for as_of, models in _documents(self._files.openrouter):
                yield as_of, {name: msgspec.json.decode(raw) for name, raw in models.items()}
        for as_of, lists in _documents(self._files.endpoints):
            for url, raw in lists.items():
                route = Route(provider="", endpoint=url.partition("://")[2], model="")
                if catalogue_listed_at(route.host) == catalogue:
                    yield as_of, _mapping(_mapping(msgspec.json.decode(raw)).get("models"))


def _documents(paths: Sequence[Path]) -> Iterator[tuple[str, dict[str, msgspec.Raw]]]:
    for modified_at, path in sorted((p.stat().st_mtime, p) for p in paths if p.exists()):
        try:
            document = msgspec.json.decode(path.read_bytes(), type=dict[str, msgspec.Raw])
        except (OSError, ValueError, RecursionError):
            continue  # Hermes may be writing it; the next source prices the call and is named.
        yield iso_date(modified_at), document


def listed_tier(model: object) -> Tier | None:
    """The rates of one entry in a provider's list of models."""
    pricing = _mapping(_mapping(model).get("pricing"))
    rates = {
        ours: next((pricing[name] for name in theirs if name in pricing), None)
        for ours, theirs in _LISTED_NAMES.items()
    }
    return tier_from(0, rates, 1e6)


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
