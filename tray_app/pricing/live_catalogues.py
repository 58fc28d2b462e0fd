"""The catalogues that Hermes keeps on disk. They are someone else's files and may be anything."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tray_app.pricing.tariff import Tariff, Tier, iso_date, tier_from, tiers_from_models_dev

_OPENROUTER_NAMES = {
    "input": "prompt",
    "output": "completion",
    "cache_read": "input_cache_read",
    "cache_write": "input_cache_write",
}


class CacheFiles(NamedTuple):
    models_dev: Sequence[Path] = ()
    openrouter: Sequence[Path] = ()


class LiveCatalogues:
    def __init__(self, files: CacheFiles) -> None:
        self._files = files
        self._loaded: dict[str, dict[str, Tariff]] = {}

    def tariff(self, catalogue: str, model: str) -> Tariff | None:
        if catalogue not in self._loaded:
            self._loaded[catalogue] = self._load(catalogue)
        return self._loaded[catalogue].get(model)

    def _load(self, catalogue: str) -> dict[str, Tariff]:
        """Later files win, and OpenRouter's own list wins over models.dev's copy of it."""
        tariffs = {}
        for as_of, providers in _documents(self._files.models_dev):
            provider = _mapping(msgspec.json.decode(providers.get(catalogue, b"{}")))
            for name, model in _mapping(provider.get("models")).items():
                if tiers := tiers_from_models_dev(_mapping(model).get("cost")):
                    tariffs[name.lower()] = Tariff.undated("live", as_of, tiers)
        for as_of, models in _documents(
            self._files.openrouter if catalogue == "openrouter" else ()
        ):
            for name, raw in models.items():
                if tier := _openrouter_tier(_mapping(msgspec.json.decode(raw))):
                    tariffs[name.lower()] = Tariff.undated("live", as_of, (tier,))
        return tariffs


def _documents(paths: Sequence[Path]) -> Iterator[tuple[str, dict[str, msgspec.Raw]]]:
    for modified_at, path in sorted((p.stat().st_mtime, p) for p in paths if p.exists()):
        try:
            document = msgspec.json.decode(path.read_bytes(), type=dict[str, msgspec.Raw])
        except (OSError, ValueError, RecursionError):
            continue  # Hermes may be writing it; the next source prices the call and is named.
        yield iso_date(modified_at), document


def _openrouter_tier(model: dict[str, Any]) -> Tier | None:
    pricing = _mapping(model.get("pricing"))
    return tier_from(
        0, {ours: pricing.get(theirs) for ours, theirs in _OPENROUTER_NAMES.items()}, 1e6
    )


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
