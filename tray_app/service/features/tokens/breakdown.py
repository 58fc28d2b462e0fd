"""Where the tokens of a range of days went."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from tray_app.domain.days import DayRange
from tray_app.domain.tokens.categories import RULES_VERSION
from tray_app.domain.tokens.shares import Share, Side, Use, summed
from tray_app.domain.totals import Totals
from tray_app.ledger.read import prices, reports
from tray_app.ledger.summaries import Summary, day_summaries
from tray_app.service.workspace import Workspace

LAYOUT = 3
CALIBRATION_DAYS, RECENT_DAYS, LEAST_CALLS = 30, 3, 20


class _Day(msgspec.Struct):
    use: Use
    parts: dict[str, Share]
    misses: dict[str, Share]
    fits: dict[int, tuple[int, int, int]]
    """By route: billed tokens, those expected from the sizes, and calls."""


_decode = msgspec.msgpack.Decoder(_Day).decode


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


def breakdown(workspace: Workspace, days: DayRange) -> Breakdown:
    summaries = _days(workspace, days).values()
    parts, misses = summed(day.parts for day in summaries), summed(day.misses for day in summaries)
    return Breakdown(days, reports.total(workspace.ledger.db, days), parts, misses)


def as_recorded(workspace: Workspace, days: DayRange) -> Side:
    summaries = _days(workspace, days)
    uses = {day: summary.use for day, summary in summaries.items()}
    return Side(summed(summary.parts for summary in summaries.values()), uses)


def calibrations(workspace: Workspace) -> list[Calibration]:
    today = workspace.today
    fits: defaultdict[str, list[list[float]]] = defaultdict(lambda: [[0, 0, 0], [0, 0, 0]])
    summaries = _days(workspace, DayRange(today - CALIBRATION_DAYS, today))
    routes = prices.routes(workspace.ledger.db)
    for day, summary in summaries.items():
        for route, fit in summary.fits.items():
            sums = fits[routes[route].model][day > today - RECENT_DAYS]
            sums[:] = [a + b for a, b in zip(sums, fit, strict=True)]
    found = []
    for model, (old, new) in sorted(fits.items()):
        comparable = min(old[2], new[2]) >= LEAST_CALLS
        drift_pct = 100 * (new[0] / new[1] / (old[0] / old[1]) - 1) if comparable else None
        found.append(Calibration(model, (old[0] + new[0]) / (old[1] + new[1]), drift_pct))
    return found


def _days(workspace: Workspace, days: DayRange) -> dict[int, _Day]:
    summary = Summary(f"tokens:{LAYOUT}.{RULES_VERSION}", lambda day: _summarise(workspace, day))
    return {day: _decode(data) for day, data in day_summaries(workspace.ledger, summary, days)}


def _summarise(workspace: Workspace, day: int) -> bytes:
    # These load numpy, which reading a stored summary need not wait for.
    from tray_app.domain.tokens import spending
    from tray_app.service.features.tokens.day_calls import all_calls

    calls = all_calls(workspace, DayRange(day, day))
    misses = spending.misses_of(calls).by_cause(spending.cacheable(calls))
    summary = _Day(spending.use_of(calls), spending.by_part(calls), misses, spending.fits(calls))
    return msgspec.msgpack.encode(summary)
