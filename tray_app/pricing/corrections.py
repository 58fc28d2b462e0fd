"""Prices that the catalogues get wrong or cannot express. The data is rates/corrections.toml."""

import time
import tomllib
from fnmatch import fnmatchcase
from typing import NamedTuple

from tray_app.domain.resources import bundled
from tray_app.pricing.tariff import Period, Tariff, Tier


class Peak(NamedTuple):
    start: float
    hours_utc: list[list[int]]
    weekends_exempt_from: float
    factor: float

    def applies(self, at: float) -> bool:
        moment = time.gmtime(at)
        if at < self.start or (moment.tm_wday >= 5 and at >= self.weekends_exempt_from):
            return False
        return any(first <= moment.tm_hour < end for first, end in self.hours_utc)


class Corrections:
    def __init__(self) -> None:
        self._data = tomllib.loads(bundled("rates", "corrections.toml").read_text("utf-8"))

    def tariff(self, catalogue: str, model: str) -> Tariff | None:
        for item in self._data["prices"]:
            if item["catalogue"] == catalogue and model in item["models"]:
                periods = tuple(
                    Period(p["from"].timestamp() if "from" in p else 0, (Tier(0, **p["rates"]),))
                    for p in item["periods"]
                )
                return Tariff("correction", item["as_of"].isoformat(), periods)
        return None

    def peak(self, catalogue: str, model: str) -> Peak | None:
        for item in self._data["peaks"]:
            if item["catalogue"] == catalogue and _matches(model, item["models"]):
                start, exempt = item["from"].timestamp(), item["weekends_exempt_from"].timestamp()
                return Peak(start, item["hours_utc"], exempt, item["factor"])
        return None

    def long_cache_factor(self, model: str) -> float | None:
        """The rate of a one-hour cache write over the input rate, if the model has one."""
        rules = self._data["long_cache"]
        return next((rule["factor"] for rule in rules if _matches(model, rule["models"])), None)


def _matches(model: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(model, pattern) for pattern in patterns)
