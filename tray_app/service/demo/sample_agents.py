"""Sample agents in each state, their titles in a sample state.db, and sample limits."""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from tray_app.domain.event import APPROVAL
from tray_app.domain.i18n import N_, _
from tray_app.domain.limits import HOUR_S
from tray_app.domain.quotas import CREDITS, Quota
from tray_app.hermes.homes import Home
from tray_app.ledger.quotas import save_quotas
from tray_app.service.demo.sample_sessions import Record, SampleSession
from tray_app.service.workspace import Workspace

WORKING_TITLE = N_("Fix the flaky import test")
DEAR_TITLE = N_("Audit the invoice exporter")
_WAITING_TITLE, _DONE_TITLE = N_("Migrate the billing tables"), N_("Plan the Lisbon trip")
_COLUMNS = "id TEXT PRIMARY KEY, title, parent_session_id, started_at, ended_at, end_reason"


def name_session(home: Home, session_id: str, title: str) -> None:
    with closing(sqlite3.connect(home.state_db)) as db, db:
        db.execute(f"CREATE TABLE IF NOT EXISTS sessions ({_COLUMNS})")
        db.execute("REPLACE INTO sessions (id, title) VALUES (?, ?)", (session_id, _(title)))


def ending_at(records: list[Record], at: float) -> list[Record]:
    return [{**record, "at": record["at"] + at - records[-1]["at"]} for record in records]


def quiet_agents(home: Home, now: float) -> Iterator[Record]:
    """One that waits for an approval, and one that has finished."""
    rng = random.Random(5)
    waiting = SampleSession(rng, now - 900, "tui", model=1)
    name_session(home, waiting.id, _WAITING_TITLE)
    *unfinished, turn_end = waiting.turns(3)
    yield from ending_at([*unfinished, {**turn_end, "kind": "wait", "what": APPROVAL}], now - 15)
    done = SampleSession(rng, now - 400, "telegram", model=2)
    name_session(home, done.id, _DONE_TITLE)
    yield from ending_at(list(done.turns(1)), now - 240)


def dear_session(home: Home, at: float) -> Iterator[Record]:
    """One that is worth explaining."""
    session = SampleSession(random.Random(3), at, "telegram", model=0)
    name_session(home, session.id, DEAR_TITLE)
    yield from session.turns(3)
    yield from session.long_turn()
    yield from session.turns(2)
    yield {"kind": "close", "at": session.at, "session": session.id}


def save_sample_limits(workspace: Workspace) -> None:
    now = workspace.now()
    window = Quota(
        provider="openai-codex",
        name="Session",
        used_pct=74,
        remaining=None,
        resets_at=now + 1.8 * HOUR_S,
        at=now,
    )
    balance = Quota(
        provider="openrouter", name=CREDITS, used_pct=None, remaining=41.8, resets_at=None, at=now
    )
    with workspace.ledger.writing() as transaction:
        save_quotas(transaction, [window, balance])
