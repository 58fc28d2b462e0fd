"""Where on this machine Hermes keeps the sessions that make up a conversation."""

import json
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from tray_app.ledger.rows import fetch
from tray_app.ledger.sql import IN_HISTORY, among

WITH_PARTS = """
    WITH RECURSIVE part (id, head) AS (
        SELECT value, value FROM json_each(:heads)
        UNION SELECT s.id, s.head FROM part
        JOIN sessions s ON s.parent = part.id AND s.head = part.head
    )
"""


class Place(NamedTuple):
    head: int
    session_id: str
    home_path: str


class Holder(NamedTuple):
    head: int
    is_foremost: bool
    """This session, in this home, is certain to be the first of its conversation's places."""


def places(db: sqlite3.Connection, heads: Collection[int]) -> list[Place]:
    """The latest part of a conversation comes first, and its own home before a copy."""
    query = f"""
        {WITH_PARTS}
        SELECT s.head, session_id, path home_path
        FROM part CROSS JOIN sessions s ON s.id = part.id CROSS JOIN homes h
        WHERE host = '' AND session_id != '' AND (
            h.id = s.home OR EXISTS (SELECT 1 FROM copies WHERE session = s.id AND home = h.id)
        )
        ORDER BY s.id = s.head, first_at DESC, h.id != s.home, h.id
    """
    return fetch(db, Place, query, {"heads": json.dumps([*heads])})


def holders(db: sqlite3.Connection, home_path: str, session_ids: Collection[str]) -> list[Holder]:
    """The conversations that these sessions of one home belong to."""
    query = f"""
        SELECT head, s.home = h.id AND s.id = head AND NOT EXISTS (
            SELECT 1 FROM sessions later WHERE later.parent = s.id AND later.head = s.id
        ) is_foremost
        FROM homes h CROSS JOIN sessions s
        WHERE host = '' AND path = ? AND session_id {among()} AND (
            +s.home = h.id OR EXISTS (SELECT 1 FROM copies WHERE session = s.id AND home = h.id)
        )
    """
    return fetch(db, Holder, query, (home_path, json.dumps([*session_ids])))


def ids_by_key(db: sqlite3.Connection, session_ids: Collection[str]) -> dict[int, str]:
    """The conversations in history that began under these ids."""
    query = f"SELECT id, session_id FROM sessions WHERE session_id {among()} AND head = id"
    return dict(db.execute(f"{query} AND {IN_HISTORY}", (json.dumps([*session_ids]),)))
