"""The last minutes and weeks of recorded calls, for the alert rules and for exports."""

import sqlite3

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Entry, Flag
from tray_app.ledger.rows import ENTRIES

_RECORDED = f"NOT flags & {Flag.SUMMED}"


def calls_since(db: sqlite3.Connection, since: float) -> list[tuple[Entry, str]]:
    """With each one's cron job, oldest first."""
    rows = db.execute(
        f"SELECT {ENTRIES.sql}, job FROM sessions s CROSS JOIN entries e ON session = s.id"
        f" WHERE last_at >= ?1 AND at >= ?1 AND {_RECORDED} ORDER BY at",
        (since,),
    )
    return [(entry, job) for job, entry in ENTRIES.read_with_key(rows)]


def last_events(db: sqlite3.Connection, session: int, most: int) -> list[tuple[str | None, int]]:
    query = "SELECT tool, fingerprint FROM events WHERE session = ? ORDER BY at DESC LIMIT ?"
    return db.execute(query, (session, most)).fetchall()[::-1]


def spending_windows(
    db: sqlite3.Connection, days: DayRange, length_s: int
) -> list[tuple[str, int, int]]:
    """Each session's job, spend and furthest step in each stretch of time."""
    return db.execute(
        "SELECT (SELECT job FROM sessions WHERE id = session), sum(cost_nano),"
        " coalesce(max(step), 0)"
        f" FROM entries WHERE day BETWEEN ? AND ? AND {_RECORDED}"
        " AND session NOT IN (SELECT session FROM alerts WHERE kind IN ('fast_spend', 'loop'))"
        " GROUP BY session, CAST(at / ? AS INTEGER)",
        (*days, length_s),
    ).fetchall()


def last_spender(db: sqlite3.Connection, days: DayRange, watching_since: float) -> int | None:
    """The session of the latest entry in the range that is not imported history."""
    row = db.execute(
        "SELECT session FROM entries WHERE day BETWEEN ? AND ?"
        f" AND (NOT flags & {Flag.IMPORTED} OR at > ?) ORDER BY day DESC, id DESC LIMIT 1",
        (*days, watching_since),
    ).fetchone()
    return row[0] if row else None


def calls_after(db: sqlite3.Connection, entry_id: int | None, most: int) -> tuple[list[Entry], int]:
    """Recorded calls added after an entry, and the id to go on from. None starts at the end."""
    last = db.execute("SELECT coalesce(max(id), 0) FROM entries").fetchone()[0]
    if entry_id is None:
        return [], last
    end = min(last, entry_id + most)
    query = f"SELECT {ENTRIES.sql} FROM entries e WHERE id > ? AND id <= ? AND {_RECORDED}"
    return ENTRIES.read_all(db.execute(query, (entry_id, end))), end
