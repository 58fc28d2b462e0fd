"""Where the tokens of a range of days went."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.tokens.attribution import Split, usual_ratio
from tray_app.domain.tokens.categories import (
    RULES_VERSION,
    UNATTRIBUTED,
    category_of,
)
from tray_app.domain.tokens.spending import Spending, SplitCall
from tray_app.domain.totals import Totals
from tray_app.domain.usage import MAIN
from tray_app.ledger.read import prices, prompts, reports
from tray_app.ledger.summaries import Summary, day_summaries
from tray_app.service.advice.split_calls import mcp_servers, split_calls
from tray_app.service.workspace import Workspace

CALIBRATION_DAYS, RECENT_DAYS, LEAST_CALLS = 30, 3, 20


class Share(NamedTuple):
    tokens: int
    cost_nano: float
    calls: int = 0


class _Day(msgspec.Struct):
    parts: dict[str, Share]
    misses: dict[str, Share]
    fits: dict[int, tuple[int, float, int]]
    """By route: billed tokens, those expected from the sizes, and calls."""


class Breakdown(NamedTuple):
    days: DayRange
    total: Totals
    parts: Mapping[str, Share]
    misses: Mapping[str, Share]
    """Cache misses by cause."""


class Calibration(NamedTuple):
    model: str
    factor: float
    """Billed tokens over those that the sizes suggest."""
    drift_pct: float | None


def tokens_summary(workspace: Workspace) -> Summary:
    servers = cache(lambda: mcp_servers(workspace))
    return Summary(f"tokens:{RULES_VERSION}", lambda db, day: _summarise(db, day, servers()))


def breakdown(workspace: Workspace, days: DayRange) -> Breakdown:
    summaries = [day for _, day in _days(workspace, days)]
    parts, misses = (
        _summed([getattr(day, name) for day in summaries]) for name in ("parts", "misses")
    )
    return Breakdown(days, reports.total(workspace.ledger.db, days), parts, misses)


def by_category(parts: Mapping[str, Share]) -> dict[str, Share]:
    return _summed([{category_of(part): share} for part, share in parts.items()])


def shares_of(spending: Spending) -> dict[str, Share]:
    return {part: Share(count, spending.cost_nano[part]) for part, count in spending.tokens.items()}


def calibrations(workspace: Workspace) -> list[Calibration]:
    today = workspace.today
    fits: defaultdict[str, list[list[float]]] = defaultdict(lambda: [[0, 0, 0], [0, 0, 0]])
    summaries = _days(workspace, DayRange(today - CALIBRATION_DAYS, today))
    routes = prices.routes(workspace.ledger.db)
    for day, summary in summaries:
        for route, fit in summary.fits.items():
            sums = fits[routes[route].model][day > today - RECENT_DAYS]
            sums[:] = [a + b for a, b in zip(sums, fit, strict=True)]
    found = []
    for model, (old, new) in sorted(fits.items()):
        comparable = min(old[2], new[2]) >= LEAST_CALLS
        drift_pct = 100 * (new[0] / new[1] / (old[0] / old[1]) - 1) if comparable else None
        found.append(Calibration(model, (old[0] + new[0]) / (old[1] + new[1]), drift_pct))
    return found


def _days(workspace: Workspace, days: DayRange) -> list[tuple[int, _Day]]:
    stored = day_summaries(workspace.ledger, tokens_summary(workspace), days)
    return [(day, msgspec.msgpack.decode(summary, type=_Day)) for day, summary in stored]


def _summarise(db: sqlite3.Connection, day: int, servers: Sequence[str]) -> bytes:
    spending, misses, caching = Spending(), [], set()
    fits: dict[int, tuple[int, float, int]] = {}
    for entry in prompts.imported_by_quote(db, day):
        unattributed = Split({UNATTRIBUTED: entry.usage.prompt_tokens}, {})
        spending.add_call(SplitCall(entry, prices.quote(db, entry.quote or 0), None, unattributed))
    for call in split_calls(db, DayRange(day, day), servers, Flag.IMPORTED):
        entry, split = call.entry, call.split
        spending.add_call(call)
        if entry.cache_read_tokens or entry.cache_write_tokens:
            caching.add(entry.route)
        if entry.purpose == MAIN and (missed := split.missed_tokens(entry)):
            misses.append(
                (entry.route, {split.miss_cause(entry): Share(missed, call.miss_cost_nano(), 1)})
            )
        if call.prompt and call.prompt.toolset and split.tokens:
            expected = sum([size * usual_ratio(part) for part, size in call.prompt.sizes.items()])
            billed, guessed, calls = fits.get(entry.route, (0, 0.0, 0))
            fits[entry.route] = (
                billed + entry.usage.prompt_tokens,
                guessed + (expected or 1),
                calls + 1,
            )
    by_cause = _summed([miss for route, miss in misses if route in caching])
    return msgspec.msgpack.encode(_Day(shares_of(spending), by_cause, fits))


def _summed(groups: Sequence[Mapping[str, Share]]) -> dict[str, Share]:
    tokens: Counter[str] = Counter()
    calls: Counter[str] = Counter()
    costs: defaultdict[str, float] = defaultdict(float)
    for group in groups:
        for name, share in group.items():
            tokens[name] += share.tokens
            costs[name] += share.cost_nano
            calls[name] += share.calls
    return {name: Share(count, costs[name], calls[name]) for name, count in tokens.items() if count}
