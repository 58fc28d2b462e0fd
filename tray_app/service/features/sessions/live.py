"""Which sessions are live, and from when each one's counters run."""

import json
from collections.abc import Collection

from tray_app.domain.activity import Activity
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.ledger.read import session_list
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically
from tray_app.system.loopback import ask

LIVE_FOR_S = 1800
REMEMBERED_RESETS = 200
_ALL = "*"


def live_sessions(workspace: Workspace, among: Collection[int] | None = None) -> list[int]:
    """Active in the last half hour, not closed, and not in a process that has exited.

    With `among`, those conversations are looked at, however long they have been quiet.
    """
    candidates = session_list.open_sessions(
        workspace.ledger.db, workspace.now() - LIVE_FOR_S, among
    )
    writers = set(filter(None, candidates.values()))
    if writers:
        from tray_app.hermes.processes import has_exited

        writers = set(filter(has_exited, writers))
    return [key for key, writer in candidates.items() if writer not in writers]


def ask_activities(workspace: Workspace) -> dict[str, Activity]:
    """Only a running collector hears what the sessions are doing."""
    answer = ask(workspace.paths.collector_endpoint, "activity", 0.2) or {}
    return {name: Activity(*fields) for name, fields in answer.items()}


def find_session(workspace: Workspace, session_id: str) -> Session:
    session = session_list.session_named(workspace.ledger.db, session_id)
    if session is None:
        raise WrongInputError(_("There is no session {id}.").format(id=session_id))
    return session


def reset_counters(workspace: Workspace, session_id: str | None, everything: bool) -> str | None:
    """Of the named session, else the latest. Returns its id, or None for all sessions."""
    session = None if everything else session_list.latest_session(workspace.ledger.db)
    if session_id:
        session = find_session(workspace, session_id)
    Resets(workspace).reset(session.session_id if session else None)
    wake_others(workspace)
    return session.session_id if session else None


class Resets:
    """Kept beside the ledger: a reset changes what the meter shows and nothing that is recorded."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        try:
            stored = json.loads(workspace.paths.resets.read_bytes())
            self._times = {name: float(at) for name, at in stored.items()}
        except (OSError, ValueError, AttributeError, TypeError):
            self._times = {}

    def since(self, session: Session) -> float:
        return max(self._times.get(_ALL, 0), self._times.get(session.session_id, 0))

    def reset(self, session_id: str | None) -> None:
        """One session, or with None all of them."""
        now = self._workspace.now()
        if session_id is None:
            times = {_ALL: now}
        else:
            kept = sorted(self._times.items(), key=lambda item: (item[0] == _ALL, item[1]))
            times = {**dict(kept[-REMEMBERED_RESETS:]), session_id: now}
        save_atomically(self._workspace.paths.resets, json.dumps(times).encode())
