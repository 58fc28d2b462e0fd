"""Each route's speed on one day."""

import json
import sqlite3
from array import array
from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.usage import MAIN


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


def speeds_on(db: sqlite3.Connection, day: int) -> list[RouteSpeed]:
    timed = f"FILTER (WHERE flags & {Flag.TIMED | Flag.FAILED} = {Flag.TIMED})"
    priced = f"FILTER (WHERE NOT flags & {Flag.UNPRICED | Flag.FAILED | Flag.NO_USAGE})"
    rows = db.execute(
        f"SELECT route, count(*), sum(flags & {Flag.FAILED} > 0), count(*) {timed},"
        f" coalesce(sum(output_tokens) {timed}, 0), coalesce(sum(duration_ms) {timed}, 0),"
        f" count(*) {priced}, sum(cost_nano), group_concat(ttft_ms)"
        f" FROM entries WHERE day = ? AND purpose = '{MAIN}' AND NOT flags & {Flag.SUMMED}"
        " GROUP BY route",
        (day,),
    )
    return [
        RouteSpeed._make((*row[:-1], array("I", json.loads(f"[{row[-1] or ''}]")).tobytes()))
        for row in rows
    ]
