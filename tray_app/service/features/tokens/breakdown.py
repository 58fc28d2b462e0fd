"""Where the tokens of a range of days went."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from tray_app.domain.days import DayRange
from tray_app.domain.tokens.shares import DayTokens, RangeSpending, Share, SizeCheck, added, summed
from tray_app.domain.totals import Totals
from tray_app.ledger.read import prices, reports
from tray_app.ledger.summaries import Summary, day_summaries
from tray_app.service.workspace import Workspace

CALIBRATION_DAYS, RECENT_DAYS, LEAST_CALLS = 30, 3, 20
_decode = msgspec.msgpack.Decoder(DayTokens).decode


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
    return Breakdown(
        days=days, total=reports.total(workspace.ledger.db, days), parts=parts, misses=misses
    )


def as_recorded(workspace: Workspace, days: DayRange) -> RangeSpending:
    summaries = _days(workspace, days)
    return RangeSpending(
        parts=summed(summary.parts for summary in summaries.values()),
        days={day: summary.spending for day, summary in summaries.items()},
    )


def calibrations(workspace: Workspace) -> list[Calibration]:
    today = workspace.today
    summaries = _days(workspace, DayRange(today - CALIBRATION_DAYS, today))
    routes = prices.routes(workspace.ledger.db)
    earlier: defaultdict[str, list[SizeCheck]] = defaultdict(list)
    recent: defaultdict[str, list[SizeCheck]] = defaultdict(list)
    for day, summary in summaries.items():
        by_model = recent if day > today - RECENT_DAYS else earlier
        for route, check in summary.size_checks.items():
            by_model[routes[route].model].append(check)
    return [
        _calibration(model, added(SizeCheck, earlier[model]), added(SizeCheck, recent[model]))
        for model in sorted(earlier.keys() | recent.keys())
    ]


def unknown_prompt_shapes(workspace: Workspace) -> list[str]:
    """The models that were sent a prompt of a shape unknown to the bridge, in the last 7 days."""
    summaries = _days(workspace, workspace.days("7d")).values()
    routes = prices.routes(workspace.ledger.db)
    return sorted({routes[route].model for day in summaries for route in day.unknown_shapes})


def _calibration(model: str, earlier: SizeCheck, recent: SizeCheck) -> Calibration:
    is_comparable = min(earlier.calls, recent.calls) >= LEAST_CALLS
    return Calibration(
        model=model,
        factor=added(SizeCheck, [earlier, recent]).factor,
        drift_pct=100 * (recent.factor / earlier.factor - 1) if is_comparable else None,
    )


def _days(workspace: Workspace, days: DayRange) -> dict[int, DayTokens]:
    def summarise(day: int) -> bytes:
        # This loads numpy, which reading a stored summary need not wait for.
        from tray_app.service.features.tokens.day_calls import tokens_on

        return msgspec.msgpack.encode(tokens_on(workspace, day))

    summaries = day_summaries(workspace.ledger, Summary("tokens", summarise), days)
    return {day: _decode(data) for day, data in summaries}
