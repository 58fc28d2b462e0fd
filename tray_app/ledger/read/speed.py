"""Each route's speed on each day."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.scope import NO_FILTERS
from tray_app.domain.tps import Rate, TimedCall, typical
from tray_app.domain.usage import MAIN
from tray_app.ledger.read.scoped import Keys, entries_test, parameters
from tray_app.ledger.rows import RowFormat

# Format 1 does not mark a process's first call. It begins a turn, early in its journal.
_MAY_BE_FIRST = "coalesce(is_first, coalesce(step, 1) = 1 AND coalesce(number, 0) <= 8)"
TIMED_CALL_COLUMNS = (
    "at, output_tokens, duration_ms,"
    f" CASE WHEN NOT flags & {Flag.AT_LEAST} THEN ttft_ms END ttft_ms, reasoning_tokens,"
    f" input_tokens + cache_write_tokens uncached_tokens, {_MAY_BE_FIRST} may_be_first,"
    " streaming_ms"
)
IS_TIMED_CALL = f"flags & {Flag.TIMED | Flag.FAILED | Flag.FOLDED} = {Flag.TIMED}"


class RouteSpeed(NamedTuple):
    route: int
    calls: int
    failed_calls: int
    timed_calls: int
    timed_output_tokens: int
    timed_ms: int
    priced_calls: int
    cost_nano: int
    ttft_ms: bytes
    """Every sample, as unsigned 32-bit integers: percentiles of days do not add up."""


class RoutePace(NamedTuple):
    """Only calls with a first-token time count here."""

    route: int
    decode: Rate | None
    decoded_calls: int
    prefill: Rate | None


class DaySpeeds(NamedTuple):
    speeds: list[RouteSpeed]
    paces: list[RoutePace]


_ROUTE_SPEEDS = RowFormat(RouteSpeed)


def daily_speeds(
    db: sqlite3.Connection, days: DayRange, keys: Keys = NO_FILTERS
) -> defaultdict[int, DaySpeeds]:
    by_day: defaultdict[int, DaySpeeds] = defaultdict(lambda: DaySpeeds(speeds=[], paces=[]))
    for day, speed in _speeds(db, days, keys):
        by_day[day].speeds.append(speed)
    for day, pace in _paces(db, days, keys):
        by_day[day].paces.append(pace)
    return by_day


def _paces(db: sqlite3.Connection, days: DayRange, keys: Keys) -> Iterator[tuple[int, RoutePace]]:
    query = f"""
        SELECT day, route, {TIMED_CALL_COLUMNS} FROM entries
        WHERE {entries_test(keys)}
            AND purpose = '{MAIN}' AND {IS_TIMED_CALL} AND ttft_ms IS NOT NULL
    """
    by_route = defaultdict(list)
    for day, route, *call in db.execute(query, parameters(days, keys)):
        by_route[day, route].append(TimedCall(*call))
    for (day, route), calls in by_route.items():
        decodes = [rate for call in calls if (rate := call.decode)]
        pace = RoutePace(
            route=route,
            decode=typical(decodes),
            decoded_calls=len(decodes),
            prefill=typical(call.prefill for call in calls),
        )
        yield day, pace


def _speeds(db: sqlite3.Connection, days: DayRange, keys: Keys) -> Iterator[tuple[int, RouteSpeed]]:
    timed = f"FILTER (WHERE flags & {Flag.TIMED | Flag.FAILED} = {Flag.TIMED})"
    priced = f"FILTER (WHERE NOT flags & {Flag.UNPRICED | Flag.FAILED | Flag.NO_USAGE})"
    query = f"""
        SELECT route, count(*) AS calls, sum(flags & {Flag.FAILED} > 0) AS failed_calls,
            count(*) {timed} AS timed_calls,
            coalesce(sum(output_tokens) {timed}, 0) AS timed_output_tokens,
            coalesce(sum(duration_ms) {timed}, 0) AS timed_ms,
            count(*) {priced} AS priced_calls, sum(cost_nano) AS cost_nano,
            CAST(json_group_array(ttft_ms) FILTER (WHERE ttft_ms IS NOT NULL) AS BLOB) AS ttft_ms,
            day
        FROM entries WHERE {entries_test(keys)}
            AND purpose = '{MAIN}' AND NOT flags & {Flag.SUMMED}
        GROUP BY day, route
    """
    for day, speed in _ROUTE_SPEEDS.read_with_key(db.execute(query, parameters(days, keys))):
        # The samples arrive as JSON, which would be slow to read again for every report.
        yield day, speed._replace(ttft_ms=array("I", json.loads(speed.ttft_ms)).tobytes())
