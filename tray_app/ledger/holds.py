"""Stored stops and lifts, and the sessions that a hold passes down through."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from tray_app.domain.holds import Hold
from tray_app.ledger.read.agents import Member
from tray_app.ledger.rows import fetch
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction


class Ancestor(NamedTuple):
    key: int
    session_id: str
    parent: int | None
    profile: str
    project: str
    job: str


def stored_stops(db: sqlite3.Connection) -> list[Hold]:
    """Newest first. Those of a remote that was removed cannot be resumed, and do not count."""
    rows = db.execute(
        "SELECT session_id, host, since FROM stops"
        " WHERE host = '' OR host IN (SELECT name FROM remotes) ORDER BY since DESC"
    )
    return [Hold(session_id=name, host=host, since=since) for name, host, since in rows]


def save_stop(transaction: Transaction, stop: Hold) -> None:
    query = "INSERT OR IGNORE INTO stops VALUES (?, ?, ?)"
    transaction.db.execute(query, (stop.host, stop.session_id, stop.since))


def remove_stop(transaction: Transaction, stop: Hold) -> None:
    query = "DELETE FROM stops WHERE host = ? AND session_id = ?"
    transaction.db.execute(query, (stop.host, stop.session_id))


def is_lifted(db: sqlite3.Connection, subject: str, occasions: Iterable[str]) -> bool:
    """For any of these occasions."""
    query = f"SELECT 1 FROM lifts WHERE subject = ? AND occasion {among()}"
    return db.execute(query, (subject, json.dumps([*occasions]))).fetchone() is not None


def lifts_of(db: sqlite3.Connection, subject: str) -> list[str]:
    query = "SELECT occasion FROM lifts WHERE subject = ? ORDER BY occasion"
    return [occasion for (occasion,) in db.execute(query, (subject,))]


def save_lift(transaction: Transaction, subject: str, occasion: str) -> None:
    transaction.db.execute("INSERT OR IGNORE INTO lifts VALUES (?, ?)", (subject, occasion))


def remove_lifts(transaction: Transaction, subject: str) -> None:
    transaction.db.execute("DELETE FROM lifts WHERE subject = ?", (subject,))


def lineage(db: sqlite3.Connection, session_ids: Iterable[str]) -> list[Ancestor]:
    """These sessions, then all that they descend from, the nearest first."""
    query = f"""
        WITH RECURSIVE above (id) AS (
            SELECT id FROM sessions WHERE session_id {among()}
            UNION SELECT parent FROM above JOIN sessions USING (id) WHERE parent IS NOT NULL
        )
        SELECT s.id key, session_id, parent, profile, project, job
        FROM above CROSS JOIN sessions s USING (id) CROSS JOIN homes h ON h.id = s.home
    """
    return fetch(db, Ancestor, query, (json.dumps([*filter(None, session_ids)]),))


def descendants(db: sqlite3.Connection, roots: Iterable[int]) -> list[Member]:
    """These sessions with their subagents and continuations."""
    query = """
        WITH RECURSIVE below (id, root) AS (
            SELECT value, value FROM json_each(?)
            UNION SELECT s.id, root FROM below JOIN sessions s ON s.parent = below.id
        )
        SELECT id key, session_id, head, root, coalesce(last_at, 0) last_at
        FROM below CROSS JOIN sessions USING (id)
    """
    return fetch(db, Member, query, (json.dumps([*roots]),))
