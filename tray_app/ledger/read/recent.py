"""The last minutes and weeks of recorded calls, for the alert rules and for exports."""

import sqlite3
from typing import NamedTuple

from tray_app.domain.alerts import SpendingWindow, ToolRun
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.event import TOOL, TURN_END
from tray_app.ledger.rows import ENTRIES, fetch

_RECORDED = f"NOT flags & {Flag.SUMMED}"


class CallWithJob(NamedTuple):
    entry: Entry
    job: str
    """Empty unless the session is a run of a cron job."""


class NewCalls(NamedTuple):
    calls: list[Entry]
    last_id: int
    """The entry to go on from."""


def calls_since(db: sqlite3.Connection, since: float) -> list[CallWithJob]:
    """Oldest first."""
    rows = db.execute(
        f"SELECT {ENTRIES.sql}, job FROM sessions s CROSS JOIN entries e ON session = s.id"
        f" WHERE last_at >= ?1 AND at >= ?1 AND {_RECORDED} ORDER BY at",
        (since,),
    )
    return [CallWithJob(entry=entry, job=job) for job, entry in ENTRIES.read_with_key(rows)]


def last_tool_runs(db: sqlite3.Connection, session: int, most: int) -> list[ToolRun]:
    """Oldest first."""
    query = (
        "SELECT tool, fingerprint FROM events WHERE session = ?"
        f" AND kind IN ('{TOOL}', '{TURN_END}') ORDER BY at DESC LIMIT ?"
    )
    return list(reversed(fetch(db, ToolRun, query, (session, most))))


def spending_windows(db: sqlite3.Connection, days: DayRange, length_s: int) -> list[SpendingWindow]:
    """Sessions that ran away are left out, so that they do not become the norm."""
    return fetch(
        db,
        SpendingWindow,
        "SELECT (SELECT job FROM sessions WHERE id = session) AS job,"
        " sum(cost_nano) AS cost_nano, coalesce(max(step), 0) AS furthest_step"
        f" FROM entries WHERE day BETWEEN :first AND :last AND {_RECORDED}"
        " AND session NOT IN (SELECT session FROM alerts WHERE kind IN ('fast_spend', 'loop'))"
        " GROUP BY session, CAST(at / :length_s AS INTEGER)",
        {**days._asdict(), "length_s": length_s},
    )


def last_spender(db: sqlite3.Connection, days: DayRange, watching_since: float) -> int | None:
    """The session of the latest entry in the range that is not imported history."""
    row = db.execute(
        "SELECT session FROM entries WHERE day BETWEEN :first AND :last"
        f" AND (NOT flags & {Flag.IMPORTED} OR at > :since) ORDER BY day DESC, id DESC LIMIT 1",
        {**days._asdict(), "since": watching_since},
    ).fetchone()
    return row[0] if row else None


def calls_after(db: sqlite3.Connection, entry_id: int | None, most: int) -> NewCalls:
    """Recorded calls added after an entry. None starts at the end."""
    (newest_id,) = db.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()
    if entry_id is None:
        return NewCalls(calls=[], last_id=newest_id)
    last_id = min(newest_id, entry_id + most)
    query = f"SELECT {ENTRIES.sql} FROM entries e WHERE id > ? AND id <= ? AND {_RECORDED}"
    return NewCalls(calls=ENTRIES.read_all(db.execute(query, (entry_id, last_id))), last_id=last_id)
