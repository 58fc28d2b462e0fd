"""Finding sessions: by id, the latest, the live ones and their subagents."""

import json
import sqlite3
from collections.abc import Collection, Sequence

from tray_app.domain.session import Session
from tray_app.domain.writer import Writer
from tray_app.ledger.rows import (
    RowFormat,
    columns_of,
    fetch,
)
from tray_app.ledger.sql import IN_HISTORY, among

_WRITERS = RowFormat(Writer)
_SESSIONS = """
    SELECT s.id key, session_id, source, project, job, profile, host,
        coalesce(first_at, last_at, 0) first_at, coalesce(last_at, 0) last_at,
        (SELECT p.head FROM sessions p WHERE p.id = s.parent) parent_key
    FROM sessions s CROSS JOIN homes h ON h.id = s.home
"""


def latest_session(db: sqlite3.Connection) -> Session | None:
    return _one(db, "s.head = s.id AND session_id != '' AND last_at > 0 ORDER BY s.last_at DESC")


def session_named(db: sqlite3.Connection, session_id: str) -> Session | None:
    heads = "SELECT head FROM sessions WHERE session_id = ?"
    return _one(db, f"s.id IN ({heads}) ORDER BY source = '', last_at DESC", session_id)


def session_at(db: sqlite3.Connection, key: int) -> Session | None:
    return _one(db, "s.id = ?", key)


def conversation_of(db: sqlite3.Connection, key: int | None) -> Session | None:
    return _one(db, "s.id = (SELECT head FROM sessions WHERE id = ? AND session_id != '')", key)


def recent_sessions(db: sqlite3.Connection, since: float, most: int) -> list[Session]:
    return fetch(
        db,
        Session,
        f"{_SESSIONS} WHERE last_at >= ? AND s.head = s.id AND session_id != ''"
        " ORDER BY s.last_at DESC LIMIT ?",
        (since, most),
    )


def is_cleared(db: sqlite3.Connection, key: int) -> bool:
    return bool(
        db.execute(f"SELECT NOT {IN_HISTORY} FROM sessions WHERE id = ?", (key,)).fetchone()[0]
    )


def count_in_history(db: sqlite3.Connection) -> int:
    query = f"SELECT count(*) FROM sessions WHERE head = id AND {IN_HISTORY}"
    return int(db.execute(query).fetchone()[0])


def open_sessions(
    db: sqlite3.Connection, since: float, keys: Collection[int] | None = None
) -> dict[int, Writer | None]:
    """Conversations active since a time and not closed, with the process that last wrote."""
    rows = db.execute(
        f"SELECT {columns_of(Writer, 'w')}, s.id"
        " FROM sessions s LEFT JOIN writers w ON w.id = s.writer"
        f" WHERE {'s.last_at >= ?' if keys is None else f's.id {among()}'}"
        " AND s.head = s.id AND session_id != ''"
        " AND coalesce(closed_at, 0) < s.last_at - 1",
        (since if keys is None else json.dumps([*keys]),),
    )
    return {key: writer if writer.id else None for key, writer in _WRITERS.read_with_key(rows)}


def subagents(db: sqlite3.Connection, key: int) -> list[Session]:
    """Every descendant, in the order in which they began."""
    return fetch(
        db,
        Session,
        "WITH RECURSIVE family (id) AS (SELECT ?1 UNION"
        " SELECT s.id FROM family JOIN sessions s ON s.parent = family.id)"
        f" {_SESSIONS} WHERE s.id IN family AND s.head = s.id AND s.id != ?1 ORDER BY s.first_at",
        (key,),
    )


def sessions_at(db: sqlite3.Connection, keys: Sequence[int]) -> list[Session]:
    found = fetch(db, Session, f"{_SESSIONS} WHERE s.id {among()}", (json.dumps(keys),))
    sessions = {session.key: session for session in found}
    return [sessions[key] for key in keys]


def _one(db: sqlite3.Connection, condition: str, *parameters: object) -> Session | None:
    found = fetch(db, Session, f"{_SESSIONS} WHERE {condition} LIMIT 1", parameters)
    return next(iter(found), None)
