"""Merges what the journal and Hermes' database each say about sessions, in any order."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tray_app.domain.session import CONTINUATION, SUBAGENT, SessionFacts, job_of
from tray_app.ledger.rows import (
    fetch,
    insert_rows,
)
from tray_app.ledger.sql import among
from tray_app.ledger.write.transaction import Transaction


class _Row(NamedTuple):
    id: int
    session_id: str
    head: int
    job: str
    parent: int | None = None
    link: str = ""
    source: str = ""
    project: str = ""
    first_at: float | None = None
    last_at: float | None = None
    closed_at: float | None = None
    writer: str = ""

    @property
    def labels(self) -> tuple[object, ...]:
        return self.head, self.parent, self.link, self.source, self.project, self.job


_COLUMNS = ", ".join(_Row._fields)
_CHANGING = [name for name in (*_Row._fields, "revision") if name not in ("id", "session_id")]
_SAVE = f"""
    INSERT INTO sessions ({_COLUMNS}, home, revision) VALUES {{}}
    ON CONFLICT (id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in _CHANGING)}
"""


def note_sessions(
    transaction: Transaction, home: int, facts: Sequence[SessionFacts], *, overrule: bool
) -> dict[str, int]:
    """Return the sessions' keys by id. With `overrule`, these labels replace stored ones."""
    names = dict.fromkeys(n for f in facts for n in (f.parent_id or f.session_id, f.session_id))
    stored = _load(transaction, f"home = {home} AND session_id", names)
    keys = {row.session_id: row.id for row in stored.values()}
    rows = dict(stored)
    last_key = transaction.db.execute("SELECT coalesce(max(id), 0) FROM sessions").fetchone()[0]
    for name in names:
        if name not in keys:
            key = keys[name] = last_key = last_key + 1
            rows[key] = _Row(id=key, session_id=name, head=key, job=job_of(name))
    for fact in facts:
        key = keys[fact.session_id]
        rows[key] = _merged(rows[key], fact, keys[fact.parent_id] if fact.link else None, overrule)
    _follow_lineage(transaction, stored, rows)

    changed = [row for key, row in rows.items() if row != stored.get(key)]
    moved = [row.id for row in changed if row.id in stored and row.labels != stored[row.id].labels]
    if moved:
        transaction.count_sessions(-1, moved)
    place = (home, transaction.revision if changed else 0)
    insert_rows(transaction.db, _SAVE, [row + place for row in changed])
    if moved:
        transaction.count_sessions(1, moved)
    return keys


def _load(transaction: Transaction, column: str, values: Iterable[object]) -> dict[int, _Row]:
    query = f"SELECT {_COLUMNS} FROM sessions WHERE {column} {among()}"
    return {row.id: row for row in fetch(transaction.db, _Row, query, (json.dumps([*values]),))}


def _merged(row: _Row, fact: SessionFacts, parent: int | None, overrule: bool) -> _Row:
    link = fact.link or row.link
    source = (fact.source or row.source) if overrule else (row.source or fact.source)
    return _Row(
        id=row.id,
        session_id=row.session_id,
        head=row.head,
        job=row.job,
        parent=parent or row.parent,
        link=link,
        source=SUBAGENT if link == SUBAGENT else source,
        project=(fact.project or row.project) if overrule else (row.project or fact.project),
        first_at=_earlier(row.first_at, fact.first_at),
        last_at=_later(row.last_at, fact.last_at),
        closed_at=_later(row.closed_at, fact.closed_at),
        writer=fact.writer or row.writer,
    )


def _follow_lineage(
    transaction: Transaction, stored: dict[int, _Row], rows: dict[int, _Row]
) -> None:
    """Hand each parent's job, project and conversation down, and a continuation's times up."""

    def load(column: str, values: set[int]) -> set[int]:
        found = _load(transaction, column, values) if values else {}
        stored.update(found)
        rows.update({key: row for key, row in found.items() if key not in rows})
        return set(found)

    load(
        "id", {key for r in rows.values() for key in (r.parent, r.head) if key and key not in rows}
    )
    due = {k for k, r in rows.items() if k not in stored or r.labels != stored[k].labels}
    seen: set[int] = set()
    while due:
        seen |= due
        due = load("parent", due & stored.keys()) - seen

    settled: set[int] = set()
    for child in [row.id for row in rows.values() if row.parent]:
        chain, key = [], child
        while key in rows and key not in settled:
            settled.add(key)
            chain.append(key)
            key = rows[key].parent or 0
        for row in (rows[member] for member in reversed(chain)):
            if parent := rows.get(row.parent or 0):
                rows[row.id] = row._replace(
                    head=parent.head if row.link == CONTINUATION else row.id,
                    job=job_of(row.session_id) or parent.job,
                    project=row.project or parent.project,
                )
    continuations = [row for row in rows.values() if row.head != row.id]
    load("id", {row.head for row in continuations} - rows.keys())
    for row in continuations:
        head = rows[row.head]
        if (row.last_at or 0) >= (head.last_at or 0):
            rows[head.id] = head._replace(
                last_at=row.last_at, closed_at=row.closed_at, writer=row.writer
            )


def _earlier(a: float | None, b: float | None) -> float | None:
    return a if b is None or (a is not None and a < b) else b


def _later(a: float | None, b: float | None) -> float | None:
    return a if b is None or (a is not None and a > b) else b
