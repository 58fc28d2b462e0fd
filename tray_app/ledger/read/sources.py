"""What the ledger has read, and what went wrong on the way."""

import sqlite3
from typing import NamedTuple

from tray_app.domain.writer import Writer
from tray_app.ledger.facets import HOME
from tray_app.ledger.rows import (
    columns_of,
    fetch,
)


class StoredHome(NamedTuple):
    key: int
    path: str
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
    query = "SELECT id key, path, state_signature, state_read_at, state_error FROM homes"
    return {home.path: home for home in fetch(db, StoredHome, f"{query} WHERE host = ''")}


def remote_errors(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT name, error FROM remotes").fetchall())


def state_digests(db: sqlite3.Connection, home: int) -> str:
    return str(db.execute("SELECT state_digests FROM homes WHERE id = ?", (home,)).fetchone()[0])


def cursors(db: sqlite3.Connection, home: int) -> dict[str, Cursor]:
    rows = db.execute("SELECT file, position, size FROM cursors WHERE home = ?", (home,))
    return {file: Cursor(position, size) for file, position, size in rows}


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
    query = f"SELECT {columns_of(Writer)} FROM writers WHERE home = ? ORDER BY last_at DESC LIMIT 1"
    return next(iter(fetch(db, Writer, query, (home,))), None)


def notices(db: sqlite3.Connection, since: float) -> list[Notice]:
    return fetch(
        db,
        Notice,
        "SELECT kind, subject, detail, at, count times FROM notices WHERE at >= ?1 UNION ALL"
        " SELECT 'lost', '', '', max(last_at), sum(missing) FROM writers"
        " WHERE home IN (SELECT id FROM homes) AND last_at >= ?1 AND missing GROUP BY NULL"
        " ORDER BY 4 DESC",
        (since,),
    )
