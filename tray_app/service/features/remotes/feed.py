"""The remote's side: sends what has changed in this ledger since a revision."""

import os
import time
from collections.abc import Callable, Sequence

import msgspec

from tray_app.domain.activity import Activity
from tray_app.domain.agents import NEEDS_YOU
from tray_app.ledger import holds, remotes
from tray_app.ledger.quotas import stored_quotas
from tray_app.ledger.read import prices, prompts
from tray_app.service.features.agents import list_agents
from tray_app.service.features.catching_up import catch_up
from tray_app.service.features.remotes.wire import Batch, WireSession, WireStop, wire_quotas
from tray_app.service.features.sessions.live import ask_activities, live_sessions
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically

POLL_S, HEARTBEAT_S = 0.5, 5
BATCH_SESSIONS = 200
# A session is sent whole, so a very long one is sent less often.
BUSY_SHARE = 0.1


def machine_id(workspace: Workspace) -> str:
    """Random, and kept beside the ledger: a back-up restored elsewhere is another machine."""
    path = workspace.paths.machine_id
    if not path.exists():
        save_atomically(path, os.urandom(8).hex().encode())
    return path.read_text("ascii").strip()


def feed(workspace: Workspace, after: int, send: Callable[[bytes], None], *, once: bool) -> None:
    identity, live, sent_at = machine_id(workspace), set[int](), 0.0
    activities: dict[str, Activity] = {}
    while True:
        # An empty line tells the other side that a long import is going on.
        catch_up(workspace, lambda _progress: send(b"\n"))
        started, was_live, were_doing = time.monotonic(), live, activities
        waits = _waits(workspace)
        # An agent can wait for longer than a quiet session counts as live.
        live = {*live_sessions(workspace), *waits}
        activities = ask_activities(workspace) if live else {}
        with workspace.ledger.reading() as db:
            revision, ended = workspace.ledger.meta("revision") or 0, sorted(was_live - live)
            due = remotes.changed_sessions(db, after, ended) if revision != after or ended else []
            quotas = wire_quotas(stored_quotas(db))
            stops = [
                WireStop(stop.session_id, stop.since or 0, holds.lifts_of(db, stop.subject))
                for stop in holds.stored_stops(db)
                if not stop.host
            ]
        for start in range(0, len(due), BATCH_SESSIONS):
            end = start + BATCH_SESSIONS
            # Sessions share revisions, so the cursor stops short of one that is partly sent.
            reached = max(after, due[end][0] - 1) if end < len(due) else revision
            keys = [key for _revision, key in due[start:end]]
            batch = Batch(1, identity, reached, activities=activities, quotas=quotas, stops=stops)
            send(_line(_filled(workspace, batch, keys, live)))
        if not due and (activities != were_doing or started - sent_at >= HEARTBEAT_S or once):
            sent_at = started
            send(
                _line(
                    Batch(1, identity, revision, activities=activities, quotas=quotas, stops=stops)
                )
            )
        if once:
            return
        after = revision
        _pause(workspace, min(HEARTBEAT_S, (time.monotonic() - started) / BUSY_SHARE), waits)


def _pause(workspace: Workspace, seconds: float, waits: dict[int, float]) -> None:
    """A wait for the user that begins or ends cuts it short."""
    until = time.monotonic() + seconds
    time.sleep(POLL_S)
    while time.monotonic() < until:
        catch_up(workspace)
        if _waits(workspace) != waits:
            return
        time.sleep(POLL_S)


def _waits(workspace: Workspace) -> dict[int, float]:
    """Since when each conversation has needed the user."""
    agents = list_agents(workspace, {})
    return {a.session.key: a.state.since for a in agents if a.state.name == NEEDS_YOU}


def _filled(workspace: Workspace, batch: Batch, keys: Sequence[int], live: set[int]) -> Batch:
    with workspace.ledger.reading() as db:
        batch.routes = prices.routes(db)
        for key in keys:
            stored = remotes.read_session(db, key)
            batch.sessions.append(WireSession.of(stored, is_live=stored.head in live))
            for quote in {e.quote for e, _sizes in stored.entries if e.quote} - batch.quotes.keys():
                batch.quotes[quote] = prices.quote(db, quote)
            for fingerprint, sizes in prompts.toolsets_of(db, key):
                batch.toolsets[fingerprint] = sizes.decode()
    batch.add_first_forms()
    return batch


def _line(batch: Batch) -> bytes:
    return msgspec.json.encode(batch) + b"\n"
