"""Models and providers side by side, on the user's own recorded traffic."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy

from tray_app.domain.days import DayRange
from tray_app.domain.tps import tokens_per_second
from tray_app.ledger.read import prices
from tray_app.ledger.read.speed import RouteSpeed, speeds_on
from tray_app.ledger.summaries import Summary, day_summaries
from tray_app.service.workspace import Workspace

TREND_SAMPLES = 5


class ModelSpeed(NamedTuple):
    model: str
    provider: str
    calls: int
    failed_calls: int
    tps: float | None
    tps_samples: int
    ttft_median_ms: float | None
    ttft_p95_ms: float | None
    ttft_samples: int
    cost_per_call_nano: int | None
    daily_tps: dict[int, float]
    trend_pct: float | None
    """The later half of its days against the earlier half."""

    @property
    def error_pct(self) -> float:
        return 100 * self.failed_calls / self.calls


def compare_speeds(workspace: Workspace, days: DayRange) -> list[ModelSpeed]:
    db = workspace.ledger.db
    kind = Summary("speed", lambda day: msgspec.msgpack.encode(speeds_on(db, day)))
    summaries = list(day_summaries(workspace.ledger, kind, days))
    routes = prices.routes(db)
    by_model: dict[tuple[str, str], dict[int, list[RouteSpeed]]] = {}
    for day, summary in summaries:
        for speed in msgspec.msgpack.decode(summary, type=list[RouteSpeed]):
            route = routes[speed.route]
            by_model.setdefault((route.model, route.provider), {}).setdefault(day, []).append(speed)
    speeds = [
        _model_speed(model, provider, by_day) for (model, provider), by_day in by_model.items()
    ]
    return sorted(speeds, key=lambda speed: (-speed.calls, speed.model))


def _model_speed(model: str, provider: str, by_day: dict[int, list[RouteSpeed]]) -> ModelSpeed:
    days = list(by_day.values())
    parts = [speed for speeds in days for speed in speeds]
    ttft_ms = numpy.frombuffer(b"".join(speed.ttft_ms for speed in parts), numpy.uint32)
    median, p95 = numpy.percentile(ttft_ms, (50, 95)).tolist() if len(ttft_ms) else (None, None)
    priced_calls = sum(speed.priced_calls for speed in parts)
    cost_nano = sum(speed.cost_nano for speed in parts)
    middle = len(days) // 2
    before = _tps([speed for speeds in days[:middle] for speed in speeds], TREND_SAMPLES)
    after = _tps([speed for speeds in days[middle:] for speed in speeds], TREND_SAMPLES)
    return ModelSpeed(
        model=model,
        provider=provider,
        calls=sum(speed.calls for speed in parts),
        failed_calls=sum(speed.failed_calls for speed in parts),
        tps=_tps(parts),
        tps_samples=sum(speed.timed_calls for speed in parts),
        ttft_median_ms=median,
        ttft_p95_ms=p95,
        ttft_samples=len(ttft_ms),
        cost_per_call_nano=cost_nano // priced_calls if priced_calls else None,
        daily_tps={day: tps for day, speeds in by_day.items() if (tps := _tps(speeds)) is not None},
        trend_pct=100 * (after / before - 1) if before and after else None,
    )


def _tps(parts: Sequence[RouteSpeed], least_calls: int = 1) -> float | None:
    if sum(speed.timed_calls for speed in parts) < least_calls:
        return None
    return tokens_per_second(
        output_tokens=sum(speed.timed_output_tokens for speed in parts),
        duration_ms=sum(speed.timed_ms for speed in parts),
    )
