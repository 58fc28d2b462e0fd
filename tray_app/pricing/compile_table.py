"""Builds the rate table from a models.dev catalogue and the genai-prices library.

    python -m tray_app.pricing.compile_table CATALOGUE [--as-of DATE] [--output FILE]

CATALOGUE is models.dev's api.json (plain or gzipped) or Hermes' models_dev_cache.json.
genai-prices costs 38 MiB once imported, so its price history is copied here and not consulted live.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import genai_prices
from genai_prices import types
from genai_prices.data_snapshot import get_snapshot

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.domain.resources import bundled
from tray_app.pricing.routes import is_private_host
from tray_app.pricing.tariff import (
    TIER_RATES,
    Period,
    Tier,
    iso_date,
    tier_from,
    tiers_from_models_dev,
)

MAX_CATALOGUE_BYTES = 100 * 2**20
# genai-prices' provider ids, where they differ from those of models.dev.
CATALOGUES = {
    "aws": ("amazon-bedrock",),
    "fireworks": ("fireworks-ai",),
    "google": ("google", "google-vertex"),
    "novita": ("novita-ai",),
    "together": ("togetherai",),
    "x-ai": ("xai",),
}
Periods = tuple[Period, ...]


def parse_catalogue(data: bytes, name: str) -> dict[str, Any]:
    try:
        providers = json.loads(data)
        if any(_listed(provider) for provider in providers.values()):
            return dict(providers)
    except (ValueError, AttributeError, RecursionError):
        pass
    raise TrayError(_("{name} is not a models.dev catalogue with prices.").format(name=name))


def read_catalogue(path: Path) -> dict[str, Any]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return parse_catalogue(file.read(MAX_CATALOGUE_BYTES), str(path))


def compile_table(
    providers: dict[str, Any],
    as_of: str,
    history: list[types.Provider],
    earlier: dict[tuple[str, str], Any] | None = None,
) -> str:
    """Models in `earlier` that the catalogue has since dropped stay, to price old history."""
    fresh_at = datetime.fromisoformat(as_of).replace(tzinfo=UTC).timestamp() if earlier else None
    rows: dict[tuple[str, str], Any] = {}
    rows["@table", "about"] = {"as_of": as_of, "genai_prices": genai_prices.__version__}
    for catalogue, provider in sorted(providers.items(), key=lambda item: len(item[0])):
        host = urlsplit(str(provider.get("api") or "")).hostname
        if host and "$" not in host and not is_private_host(host):
            rows.setdefault(("@host", host), catalogue)
        for model, tiers in _listed(provider).items():
            rows[catalogue, model] = ["models.dev", (Period(0, tiers),)]
    for provider in history:
        for catalogue in CATALOGUES.get(provider.id, (provider.id,)):
            if catalogue in providers:
                _add_history(rows, catalogue, _listed(providers[catalogue]), provider, fresh_at)
    return "".join(
        f"{catalogue}\t{key}\t{_encode(value)}\n"
        for (catalogue, key), value in sorted({**(earlier or {}), **rows}.items())
        if (catalogue + key).isprintable()
    )


def _listed(provider: dict[str, Any]) -> dict[str, tuple[Tier, ...]]:
    models = (provider.get("models") or {}).items()
    priced = {name.lower(): tiers_from_models_dev(model.get("cost")) for name, model in models}
    return {name: tiers for name, tiers in priced.items() if tiers}


def _add_history(
    rows: dict[tuple[str, str], Any],
    catalogue: str,
    listed: dict[str, tuple[Tier, ...]],
    provider: types.Provider,
    fresh_at: float | None,
) -> None:
    """With `fresh_at`, the catalogue is the later word on a price that the history lacks."""
    for name, tiers in listed.items():
        model = provider.find_model(name)
        periods = _periods(model) if model else ()
        # genai-prices matches by prefix. A shared rate shows that it means the same model.
        agrees = any(period.same_base(Period(0, tiers)) for period in periods)
        knows_more = len(periods) > 1 or any(len(p.tiers) > len(tiers) for p in periods)
        if model and knows_more and (agrees or model.id.lower() == name):
            if fresh_at and not agrees:
                periods = (*(p for p in periods if p.start < fresh_at), Period(fresh_at, tiers))
            rows[catalogue, name] = ["genai-prices", periods]
    for model in provider.models:
        names = sorted({model.id.lower(), *_literal_ids(model.match)})
        names = [name for name in names if provider.find_model(name) is model]
        if (periods := _periods(model)) and (new := [n for n in names if n not in listed]):
            rows[catalogue, new[0]] = ["genai-prices", periods]
            rows.update({(catalogue, alias): new[0] for alias in new[1:]})


def _literal_ids(match: types.MatchLogic) -> Iterator[str]:
    """The ids that a matcher spells out. Its prefixes count as whole ids, never as prefixes."""
    if isinstance(match, types.ClauseOr):
        for clause in match.or_:
            yield from _literal_ids(clause)
    elif not isinstance(match, types.ClauseAnd | types.ClauseRegex | types.ClauseEndsWith):
        (text,) = vars(match).values()
        if text[-1].isalnum():
            yield text.lower()


def _periods(model: types.ModelInfo) -> Periods:
    """Dated prices only. Peak hours need weekdays too, which corrections.toml has."""
    prices = model.prices
    conditional = prices if isinstance(prices, list) else [types.ConditionalPrice(prices=prices)]
    periods = {}
    for price in conditional:
        start = 0
        if isinstance(price.constraint, types.StartDateConstraint):
            start = int(datetime.combine(price.constraint.start_date, time(), UTC).timestamp())
        elif price.constraint is not None:
            continue
        if tiers := _tiers(price.prices):
            periods[start] = Period(start, tiers)
    return tuple(sorted(periods.values()))


def _tiers(price: types.ModelPrice) -> tuple[Tier, ...]:
    streams = {name: getattr(price, f"{name}_mtok", None) for name in TIER_RATES}
    tiered = [rate for rate in streams.values() if isinstance(rate, types.TieredPrices)]
    thresholds = sorted({0, *(tier.start for rate in tiered for tier in rate.tiers)})

    def rate_above(rate: Any, threshold: int) -> Any:
        if not isinstance(rate, types.TieredPrices):
            return rate
        return next((t.price for t in rate.tiers[::-1] if t.start <= threshold), rate.base)

    tiers = [
        tier_from(above, {name: rate_above(rate, above) for name, rate in streams.items()})
        for above in thresholds
    ]
    return tuple(filter(None, tiers)) if tiers[0] else ()


def _encode(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    while ",null]" in text:
        text = text.replace(",null]", "]")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description="Regenerate the bundled rate table.")
    parser.add_argument("catalogue", type=Path)
    parser.add_argument("--as-of", help="the catalogue's date (default: the file's)")
    parser.add_argument("--output", type=Path, default=bundled("rates", "table.tsv"))
    arguments = parser.parse_args()
    as_of = arguments.as_of or iso_date(arguments.catalogue.stat().st_mtime)
    table = compile_table(read_catalogue(arguments.catalogue), as_of, get_snapshot().providers)
    arguments.output.write_bytes(table.encode())


if __name__ == "__main__":
    main()
