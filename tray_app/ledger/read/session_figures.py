"""One conversation's counters, and its calls and tools in order."""

import json
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.entry import Entry, Flag
from tray_app.domain.speed import CHARTED_CALLS, Figures, TimedCall, ToolUse
from tray_app.domain.totals import Totals
from tray_app.domain.usage import MAIN, REVIEW
from tray_app.ledger.sql import ENTRY_COLUMNS, IN_CONVERSATION, SUMS

_ANSWERED = f"flags & {Flag.TIMED | Flag.FAILED | Flag.FOLDED} = {Flag.TIMED}"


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
        for (session,) in db.execute(IN_CONVERSATION[1:-1], {"head": head})
    ]

    def select(columns: str, table: str, rest: str = "") -> sqlite3.Cursor:
        return db.execute(
            "WITH part AS MATERIALIZED (SELECT json_extract(value, '$[0]') id,"
            " json_extract(value, '$[1]') since FROM json_each(?))"
            f" SELECT {columns} FROM part CROSS JOIN {table} ON session = part.id AND at > since"
            f" {rest}",
            (json.dumps(parts),),
        )

    groups = select(
        f"flags, {SUMS}, purpose = '{MAIN}', group_concat(ttft_ms),"
        " min(at - coalesce(duration_ms, 0) / 1000.0), max(at)",
        "entries",
        f"GROUP BY flags, purpose = '{MAIN}'",
    ).fetchall()
    own = [group for group in groups if group[11]]
    latest = select(
        "at, output_tokens, duration_ms",
        "entries",
        f"WHERE {_ANSWERED} ORDER BY at DESC LIMIT {CHARTED_CALLS}",
    ).fetchall()
    events = select(
        "tool, count(*), sum(failed), sum(duration_ms), min(at - duration_ms / 1000.0), max(at)",
        "events",
        "GROUP BY tool ORDER BY 4 DESC",
    ).fetchall()
    times = [time for row in (*groups, *events) for time in row[-2:]]
    for head, since in since_by_conversation.items():
        span = db.execute("SELECT first_at, last_at FROM sessions WHERE id = ?", (head,)).fetchone()
        times += [time for time in span if time and time > since]
    return Figures(
        Totals.of(group[:11] for group in groups),
        [TimedCall(*row) for row in reversed(latest)],
        sorted(ms for group in own for ms in json.loads(f"[{group[12] or ''}]")),
        [ToolUse(*row[:4]) for row in events if row[0] is not None],
        sum(row[1] for row in events if row[0] is None),
        sum(group[10] for group in own),
        min(times, default=None),
        max(times, default=None),
    )


def latest_call(db: sqlite3.Connection, head: int) -> Entry | None:
    """The call that gives the session its model and its rates: a main one, if there is any."""
    parts = db.execute(IN_CONVERSATION[1:-1], {"head": head}).fetchall()
    query = f"SELECT {ENTRY_COLUMNS} FROM entries WHERE session = ? AND {{}} ORDER BY at DESC"
    for condition in (f"purpose = '{MAIN}'", f"purpose != '{REVIEW}'", "1"):
        rows = [db.execute(f"{query.format(condition)} LIMIT 1", part).fetchone() for part in parts]
        if entries := [Entry._make(row) for row in rows if row]:
            return max(entries, key=lambda entry: entry.at)
    return None


def calls(db: sqlite3.Connection, head: int) -> list[Entry]:
    query = f"SELECT {ENTRY_COLUMNS} FROM entries WHERE session IN {IN_CONVERSATION} ORDER BY at"
    return list(map(Entry._make, db.execute(query, {"head": head})))


def tool_runs(db: sqlite3.Connection, head: int) -> list[ToolRun]:
    rows = db.execute(
        "SELECT at, tool, duration_ms, failed FROM events"
        f" WHERE session IN {IN_CONVERSATION} AND tool IS NOT NULL ORDER BY at",
        {"head": head},
    )
    return [ToolRun(at, tool, duration_ms, bool(failed)) for at, tool, duration_ms, failed in rows]
