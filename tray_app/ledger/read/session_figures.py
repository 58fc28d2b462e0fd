"""One conversation's counters, and its calls and tools in order."""

import json
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.entry import Entry
from tray_app.domain.event import TURN_END
from tray_app.domain.speed import CHARTED_CALLS, Figures, TimedCall, ToolUse
from tray_app.domain.totals import Sums, Totals
from tray_app.domain.usage import MAIN, REVIEW
from tray_app.ledger.read.speed import IS_TIMED_CALL, TIMED_CALL_COLUMNS
from tray_app.ledger.rows import (
    ENTRIES,
    SUMMED_MEASURES,
    SUMS,
    fetch,
)
from tray_app.ledger.sql import CONVERSATION_PARTS, IN_CONVERSATION

_SPAN = "min(at - coalesce(duration_ms, 0) / 1000.0) first_at, max(at) last_at"


class _CallGroup(NamedTuple):
    sums: Sums
    is_main: bool
    ttfts: str | None
    """With commas between them."""
    first_at: float
    last_at: float


class _EventGroup(NamedTuple):
    kind: str
    tool: str | None
    runs: int
    errors: int
    total_ms: int
    first_at: float
    last_at: float


class ToolRun(NamedTuple):
    at: float
    name: str
    duration_ms: int
    failed: bool


def figures(db: sqlite3.Connection, since_by_conversation: Mapping[int, float]) -> Figures:
    """The counters of the conversations together, each from its own time on."""
    parts = [
        (session, since)
        for head, since in since_by_conversation.items()
        for (session,) in db.execute(CONVERSATION_PARTS, {"head": head})
    ]

    def select(columns: str, table: str, rest: str) -> tuple[str, tuple[str]]:
        query = (
            "WITH part AS MATERIALIZED (SELECT json_extract(value, '$[0]') id,"
            " json_extract(value, '$[1]') since FROM json_each(?))"
            f" SELECT {columns} FROM part CROSS JOIN {table} ON session = part.id AND at > since"
        )
        return f"{query} {rest}", (json.dumps(parts),)

    columns = f"flags, {SUMMED_MEASURES}, purpose = '{MAIN}', group_concat(ttft_ms), {_SPAN}"
    rows = db.execute(*select(columns, "entries", f"GROUP BY flags, purpose = '{MAIN}'"))
    groups = [
        _CallGroup(SUMS.read(sums), is_main, ttfts, a, b) for *sums, is_main, ttfts, a, b in rows
    ]
    own = [group for group in groups if group.is_main]
    newest_first = f"WHERE {IS_TIMED_CALL} ORDER BY at DESC LIMIT {CHARTED_CALLS}"
    latest = fetch(db, TimedCall, *select(TIMED_CALL_COLUMNS, "entries", newest_first))
    columns = f"kind, tool, count(*) runs, sum(failed) errors, sum(duration_ms) total_ms, {_SPAN}"
    events = fetch(
        db, _EventGroup, *select(columns, "events", "GROUP BY kind, tool ORDER BY total_ms DESC")
    )
    times = [at for group in groups for at in (group.first_at, group.last_at)]
    times += [at for group in events for at in (group.first_at, group.last_at)]
    for head, since in since_by_conversation.items():
        span = db.execute("SELECT first_at, last_at FROM sessions WHERE id = ?", (head,)).fetchone()
        times += [time for time in span if time and time > since]
    return Figures(
        totals=Totals.of(group.sums for group in groups),
        latest_calls=list(reversed(latest)),
        sorted_ttft_ms=sorted(ms for group in own for ms in json.loads(f"[{group.ttfts or ''}]")),
        tools=[
            ToolUse(name=e.tool, runs=e.runs, errors=e.errors, duration_ms=e.total_ms)
            for e in events
            if e.tool is not None
        ],
        turns=sum(group.runs for group in events if group.kind == TURN_END),
        call_ms=sum(group.sums.duration_ms for group in own),
        first_at=min(times, default=None),
        last_at=max(times, default=None),
    )


def latest_call(db: sqlite3.Connection, head: int) -> Entry | None:
    """The call that gives the session its model and its rates: a main one, if there is any."""
    parts = db.execute(CONVERSATION_PARTS, {"head": head}).fetchall()
    query = f"SELECT {ENTRIES.sql} FROM entries WHERE session = ? AND {{}} ORDER BY at DESC"
    for condition in (f"purpose = '{MAIN}'", f"purpose != '{REVIEW}'", "1"):
        rows = [db.execute(f"{query.format(condition)} LIMIT 1", part).fetchone() for part in parts]
        if entries := [ENTRIES.read(row) for row in rows if row]:
            return max(entries, key=lambda entry: entry.at)
    return None


def calls(db: sqlite3.Connection, head: int) -> list[Entry]:
    query = f"SELECT {ENTRIES.sql} FROM entries WHERE session IN {IN_CONVERSATION} ORDER BY at"
    return ENTRIES.read_all(db.execute(query, {"head": head}))


def tool_runs(db: sqlite3.Connection, head: int) -> list[ToolRun]:
    rows = db.execute(
        "SELECT at, tool, duration_ms, failed FROM events"
        f" WHERE session IN {IN_CONVERSATION} AND tool IS NOT NULL ORDER BY at",
        {"head": head},
    )
    return [ToolRun(at, tool, duration_ms, bool(failed)) for at, tool, duration_ms, failed in rows]
