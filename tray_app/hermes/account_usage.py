"""What Hermes reports of an account, as readings. It gives balances only as lines of text."""

import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import msgspec

from tray_app.domain.quotas import CREDITS, Quota, reset_time

ASKABLE_ON_ANY_RELEASE = ("openai-codex", "anthropic", "openrouter", "nous")
_USD = r"\$(?P<usd>-?\d[\d,]{0,15}(\.\d+)?)"
_BALANCE = rf"(Credits balance|Total usable|Balance): {_USD}"
_LEFT = rf"{_USD} of \$\S+ (left|remaining)"
_EXTRA_USAGE = r"Extra usage: (?P<used>\d+\.\d+) / (?P<limit>\d+\.\d+)"
_KEY_USE = rf"{_USD} (?P<period>total|today|this week|this month)"
_PERIODS = {"today": "daily", "this week": "weekly", "this month": "monthly"}


class Window(msgspec.Struct):
    label: str
    used_pct: float | None = None
    resets_at: float | None = None
    detail: str = ""


class AccountUsage(msgspec.Struct):
    provider: str
    fingerprint: str = ""
    """The same for the same credential, within one round of questions."""
    windows: list[Window] = []
    details: list[str] = []
    unavailable: str = ""
    failure: str = ""


def quotas_of(usage: AccountUsage, account: str, at: float) -> list[Quota]:
    blank = Quota(
        provider=usage.provider,
        account=account,
        name="",
        used_pct=None,
        remaining=None,
        resets_at=None,
        at=at,
    )
    renewals = (line.removeprefix("Renews: ") for line in usage.details if "Renews: " in line)
    renews_at = reset_time(next(renewals, None), at)
    found = [
        _of_window(window, blank, renews_at)
        for window in usage.windows
        if window.used_pct is not None and math.isfinite(window.used_pct)
    ]
    return found + [quota for line in usage.details for quota in _of_line(line, blank)]


def _of_window(window: Window, blank: Quota, renews_at: float | None) -> Quota:
    left = re.match(_LEFT, window.detail)
    period = window.detail.partition("resets ")[2]
    return blank._replace(
        name=window.label,
        used_pct=window.used_pct,
        remaining=_dollars(left) if left else None,
        resets_at=window.resets_at or _period_end(period, blank.at) or renews_at,
    )


def _of_line(line: str, blank: Quota) -> Iterator[Quota]:
    if balance := re.match(_BALANCE, line):
        yield blank._replace(name=CREDITS, remaining=_dollars(balance))
    elif (extra := re.match(_EXTRA_USAGE, line)) and float(extra["limit"]):
        used_pct = 100 * float(extra["used"]) / float(extra["limit"])
        yield blank._replace(name="Extra usage", used_pct=used_pct)
    elif line.startswith("API key usage:"):
        for use in re.finditer(_KEY_USE, line):
            yield blank._replace(
                name=f"Key use {use['period']}",
                spent=_dollars(use),
                resets_at=_period_end(_PERIODS.get(use["period"], ""), blank.at),
            )


def _dollars(match: re.Match[str]) -> float:
    return float(match["usd"].replace(",", ""))


def _period_end(period: str, at: float) -> float | None:
    """OpenRouter counts in UTC, and its weeks begin on Monday."""
    today = datetime.fromtimestamp(at, UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    ends = {
        "daily": today + timedelta(days=1),
        "weekly": today + timedelta(days=7 - today.weekday()),
        "monthly": (today.replace(day=28) + timedelta(days=4)).replace(day=1),
    }
    return ends[period].timestamp() if period in ends else None
