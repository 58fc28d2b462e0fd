"""One reading of a plan's quota or a balance, and those in a provider's rate-limit headers."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

_HEADERS = (
    r"x-ratelimit-(?P<field>limit|remaining|reset)-?(?P<name>.*)",
    r"anthropic-ratelimit-(?P<name>.+)-(?P<field>limit|remaining|reset|utilization)",
    r"x-nous-(?P<name>credits)-(?P<field>remaining)-usd",
)
_UNIT_S = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "": 1}
_FURTHEST_RESET_S = 400 * 86_400

# Other headers count what fills again within the hour, and say nothing of what is left.
_LONG_WINDOW = re.compile(r"unified|day|daily|week|month|\dd|[2-9]h")
CREDITS = "credits"
# A rolling window gives a little back all the time.
REFILL_PCT, REFILL_USD = 5, 0.25


class Quota(NamedTuple):
    provider: str
    name: str
    used_pct: float | None
    remaining: float | None
    """US dollars for `credits` and for what Hermes was asked; else requests or tokens."""
    resets_at: float | None
    at: float
    account: str = ""
    """The profile that read it, empty for the default one; for a remote, `profile@host`."""
    spent: float | None = None
    """US dollars, in a reading of a key's own use."""
    filled_at: float = 0
    """When it was first read after its last reset or top-up."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.provider, self.account, self.name

    @property
    def is_remote(self) -> bool:
        return "@" in self.account

    @property
    def is_rate_limit(self) -> bool:
        return self.is_from_header and not _LONG_WINDOW.search(self.name)

    @property
    def is_from_header(self) -> bool:
        """Hermes' labels are words for people. A balance has one name from either source."""
        return self.name != CREDITS and bool(re.fullmatch(r"[a-z0-9_-]+", self.name))

    @property
    def remaining_usd(self) -> float | None:
        return None if self.is_from_header else self.remaining

    def is_current(self, now: float) -> bool:
        """After its reset time, a reading says nothing about the new window."""
        return self.resets_at is None or self.resets_at > now

    def was_filled_since(self, earlier: "Quota") -> bool:
        if not earlier.is_current(self.at):
            return True
        if self.used_pct is not None and earlier.used_pct is not None:
            return earlier.used_pct - self.used_pct > REFILL_PCT
        return (self.remaining or 0) - (earlier.remaining or 0) > REFILL_USD


class QuotaProblem(NamedTuple):
    """Why the last question about an account brought no reading."""

    provider: str
    """Empty if Hermes itself could not be asked."""
    account: str
    text: str


def quotas_in(headers: Mapping[str, str], provider: str, at: float) -> list[Quota]:
    windows: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for header, value in headers.items():
        for form in _HEADERS:
            if match := re.fullmatch(form, header):
                windows[match["name"] or "requests"][match["field"]] = value
    found = []
    for name, fields in windows.items():
        limit, remaining = _number(fields.get("limit")), _number(fields.get("remaining"))
        share = _number(fields.get("utilization"))
        if limit and remaining is not None:
            share = 1 - remaining / limit
        if share is not None or remaining is not None:
            quota = Quota(
                provider=provider,
                name=name,
                used_pct=None if share is None else 100 * share,
                remaining=remaining,
                resets_at=reset_time(fields.get("reset"), at),
                at=at,
            )
            found.append(quota)
    return found


def _number(text: str | None) -> float | None:
    return float(text) if text and re.fullmatch(r"-?\d{1,15}(\.\d+)?", text) else None


def reset_time(text: str | None, at: float) -> float | None:
    """Providers give a time, seconds or milliseconds since 1970, or a wait such as `6m0s`."""
    number = _number(text) or 0
    if number > 10**9:
        moment = number / 1000 if number > 10**12 else number
    elif text and re.fullmatch(r"(\d+(\.\d+)?(ms|s|m|h)){1,4}|\d+(\.\d+)?", text):
        moment = at + sum(
            float(n) * _UNIT_S[unit] for n, unit in re.findall(r"([\d.]+)([a-z]*)", text)
        )
    else:
        try:
            moment = datetime.fromisoformat(text or "").timestamp()
        except (ValueError, OSError):
            return None
    return moment if abs(moment - at) < _FURTHEST_RESET_S else None
