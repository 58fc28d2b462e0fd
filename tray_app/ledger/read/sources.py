"""What the ledger has read, and what went wrong on the way."""

import sqlite3
from typing import NamedTuple

from tray_app.domain.writer import Writer
from tray_app.ledger.facets import HOME


class StoredHome(NamedTuple):
    key: int
    state_signature: str
    state_read_at: float | None
    state_error: str


class Cursor(NamedTuple):
    position: int = 0
    size: int = 0


class Notice(NamedTuple):
    kind: str
    subject: str
    detail: str
    at: float
    times: int


def stored_homes(db: sqlite3.Connection) -> dict[str, StoredHome]:
    query = (
        "SELECT path, id, state_signature, state_read_at, state_error FROM homes WHERE host = ''"
    )
    return {row[0]: StoredHome._make(row[1:]) for row in db.execute(query)}


def remote_errors(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, error FROM remotes").fetchall())


def state_digests(db: sqlite3.Connection, home: int) -> str:
    return str(db.execute("SELECT state_digests FROM homes WHERE id = ?", (home,)).fetchone()[0])


def cursors(db: sqlite3.Connection, home: int) -> dict[str, Cursor]:
    rows = db.execute("SELECT file, position, size FROM cursors WHERE home = ?", (home,))
    return {row[0]: Cursor(row[1], row[2]) for row in rows}


def unsettled_sessions(db: sqlite3.Connection, home: int) -> list[int]:
    query = "SELECT session FROM marks CROSS JOIN sessions ON id = session WHERE unsettled"
    return [row[0] for row in db.execute(f"{query} AND home = ?", (home,))]


def calls_taken_in(db: sqlite3.Connection) -> int:
    """From this machine's journals and Hermes' totals."""
    query = (
        f"SELECT coalesce(sum(calls), 0) FROM rollups WHERE facet = {HOME.id}"
        " AND key IN (SELECT id FROM homes WHERE host = '')"
    )
    return int(db.execute(query).fetchone()[0])


def latest_writer(db: sqlite3.Connection, home: int) -> Writer | None:
    query = f"SELECT {', '.join(Writer._fields)} FROM writers WHERE home = ?"
    row = db.execute(f"{query} ORDER BY last_at DESC LIMIT 1", (home,)).fetchone()
    return Writer._make(row) if row else None


def notices(db: sqlite3.Connection, since: float) -> list[Notice]:
    rows = db.execute(
        "SELECT kind, subject, detail, at, count FROM notices WHERE at >= ?1 UNION ALL"
        " SELECT 'lost', '', '', max(last_at), sum(missing) FROM writers"
        " WHERE home IN (SELECT id FROM homes) AND last_at >= ?1 AND missing GROUP BY NULL"
        " ORDER BY 4 DESC",
        (since,),
    )
    return list(map(Notice._make, rows))
