"""The timings that the history lists, for many conversations at once."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.session import Session
from tray_app.domain.speed import RECENT_CALLS, recent_tps, span_ms
from tray_app.domain.tps import TimedCall
from tray_app.domain.usage import MAIN
from tray_app.ledger.read.session_homes import WITH_PARTS
from tray_app.ledger.read.speed import IS_TIMED_CALL

_SPAN = "min(at - coalesce(duration_ms, 0) / 1000.0), max(at)"


class Timings(NamedTuple):
    tps: float | None = None
    ttft_median_ms: float | None = None
    tool_ms: int | None = None
    duration_ms: int | None = None


def timings(
    db: sqlite3.Connection, sessions: Sequence[Session], counted: str, values: Mapping[str, object]
) -> dict[int, Timings]:
    """`counted` tests which calls give TPS and TTFT, and `values` are its parameters."""

    def select(columns: str, rest: str) -> sqlite3.Cursor:
        query = f"{WITH_PARTS} SELECT part.head, {columns} FROM part CROSS JOIN {rest}"
        return db.execute(query, {**values, "heads": json.dumps([s.key for s in sessions])})

    times = {s.key: [at for at in (s.first_at, s.last_at) if at] for s in sessions}
    ttft_ms, tool_ms = {}, {}
    for head, samples, has_recorded, *span in select(
        f"group_concat(ttft_ms) FILTER (WHERE purpose = '{MAIN}' AND {counted}),"
        f" min(flags & {Flag.SUMMED}) = 0, {_SPAN}",
        "entries ON session = part.id GROUP BY part.head",
    ):
        times[head] += span
        if samples:
            ttft_ms[head] = median(json.loads(f"[{samples}]"))
        if has_recorded:
            tool_ms[head] = 0
    for head, total_ms, *span in select(
        f"coalesce(sum(duration_ms) FILTER (WHERE tool IS NOT NULL), 0), {_SPAN}",
        "events ON session = part.id GROUP BY part.head",
    ):
        times[head] += span
        tool_ms[head] = total_ms
    latest = defaultdict(list)
    for head, *call in select(
        "at, output_tokens, duration_ms",
        f"entries e ON e.id IN (SELECT id FROM entries WHERE session = part.id AND {IS_TIMED_CALL}"
        f" AND {counted} ORDER BY at DESC LIMIT {RECENT_CALLS}) ORDER BY at",
    ):
        latest[head].append(TimedCall(*call))
    return {
        head: Timings(
            tps=recent_tps(latest[head]),
            ttft_median_ms=ttft_ms.get(head),
            tool_ms=tool_ms.get(head),
            duration_ms=span_ms(min(span), max(span)) if span else None,
        )
        for head, span in times.items()
    }
