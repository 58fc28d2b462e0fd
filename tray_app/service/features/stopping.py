"""Stopping and resuming sessions, here or on their host, and lifting hard limits."""

import shlex
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from functools import partial

from tray_app.domain.budgets import Budget
from tray_app.domain.errors import TrayError
from tray_app.domain.holds import EVERY_SESSION, Hold
from tray_app.domain.i18n import _
from tray_app.domain.limits import DAY_S
from tray_app.ledger import holds, remotes
from tray_app.service.features.holds import list_holds
from tray_app.service.features.remotes.ssh import Ssh
from tray_app.service.features.sessions.live import find_session
from tray_app.service.workspace import Workspace

REMOTE_PATIENCE_S = 30
# A session that its limit stopped overnight is no longer listed, and the user still means it.
LIFTED_WITHIN_S = 7 * DAY_S


def stop(workspace: Workspace, session_id: str | None) -> list[str]:
    """With None, every session here and on each remote. Returns what the stop cannot hold."""
    if session_id is not None:
        session = find_session(workspace, session_id)
        return _stop_on(workspace, session.session_id, session.host)
    hosts = [remote.name for remote in remotes.remotes(workspace.ledger.db)]
    return _on_each(["", *hosts], partial(_stop_on, workspace, EVERY_SESSION))


def resume(workspace: Workspace, session_id: str | None) -> None:
    """With None, all that holds now is lifted, here and on each remote."""
    if session_id is not None:
        _resume_session(workspace, session_id)
        return
    on = list_holds(workspace, LIFTED_WITHIN_S)

    def resume_host(host: str) -> list[str]:
        if host:
            _run_there(workspace, host, "resume")
        _release(workspace, [hold for hold in on if hold.host == host])
        return []

    _on_each(sorted({hold.host for hold in on}), resume_host)


def lift(workspace: Workspace, budgets: Collection[Budget]) -> list[Hold]:
    """Those of these hard limits that hold now, for their period or their sessions only."""
    subjects = {budget.subject for budget in budgets}
    on = [hold for hold in list_holds(workspace, LIFTED_WITHIN_S) if hold.subject in subjects]
    _release(workspace, on)
    return on


def _stop_on(workspace: Workspace, session_id: str, host: str) -> list[str]:
    gaps: list[str] = []
    if host:
        _run_there(workspace, host, "stop", *(("--", session_id) if session_id else ("--all",)))
    hold = Hold(session_id=session_id, host=host, since=workspace.now())
    with workspace.ledger.writing() as transaction:
        holds.remove_lifts(transaction, hold.subject)
        holds.save_stop(transaction, hold)
    return gaps


def _resume_session(workspace: Workspace, session_id: str) -> None:
    db, session = workspace.ledger.db, find_session(workspace, session_id)
    if session.host:
        _run_there(workspace, session.host, "resume", "--", session.session_id)
    family = {member.session_id for member in holds.descendants(db, [session.key])}
    stops = [stop for stop in holds.stored_stops(db) if stop.host == session.host]
    _release(workspace, [stop for stop in stops if stop.session_id in family])


def _release(workspace: Workspace, released: Iterable[Hold]) -> None:
    with workspace.ledger.writing() as transaction:
        for hold in released:
            if hold.use:
                holds.save_lift(transaction, hold.subject, hold.use.occasion(workspace.today))
            else:
                holds.remove_stop(transaction, hold)
                holds.remove_lifts(transaction, hold.subject)


def _on_each(hosts: Sequence[str], work: Callable[[str], list[str]]) -> list[str]:
    """A host that is down does not keep the others from being done."""
    notes, problems = [], []
    for host in hosts:
        try:
            notes += work(host)
        except TrayError as error:
            problems.append(str(error))
    if problems:
        raise TrayError(" ".join([*problems, *notes]))
    return notes


def _run_there(workspace: Workspace, host: str, *words: str) -> list[bytes]:
    remote = next((r for r in remotes.remotes(workspace.ledger.db) if r.name == host), None)
    if remote is None:
        raise TrayError(_("There is no remote {name}.").format(name=host))
    command = f"{remote.program} {shlex.join(words)}"
    with closing(Ssh(remote, command, workspace.environment)) as ssh:
        lines = list(ssh.lines(time.monotonic() + REMOTE_PATIENCE_S))
        if not ssh.has_succeeded():
            raise TrayError(ssh.last_words() or _("The connection ended."))
    return lines
