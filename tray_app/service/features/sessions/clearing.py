"""Clearing and capping session history. Day totals and live counters stay."""

from tray_app.ledger.read import session_list
from tray_app.ledger.write import history
from tray_app.service.features.sessions.live import live_sessions
from tray_app.service.workspace import Workspace
from tray_app.system import settings

FOLDED_AT_ONCE = 500


def clear_history(workspace: Workspace, keep_newest: int = 0) -> int:
    """Clear finished sessions. Returns how many."""
    ledger = workspace.ledger
    spared = set(live_sessions(workspace))
    with ledger.writing() as transaction:
        cleared = history.hide_sessions(transaction, spared, keep_newest)
        # The meter goes on showing the latest session, so its calls fold once another follows.
        if latest := session_list.latest_session(ledger.db):
            spared.add(latest.key)
        due = history.hidden_with_detail(transaction, spared)
    for start in range(0, len(due), FOLDED_AT_ONCE):
        with ledger.writing() as transaction:
            history.fold(transaction, due[start : start + FOLDED_AT_ONCE])
            transaction.set_meta("unfolded", "all")
    with ledger.writing() as transaction:
        transaction.set_meta("unfolded", latest.key if latest else None)
    return cleared


def apply_limits(workspace: Workspace) -> None:
    values, db = workspace.settings, workspace.ledger.db
    keep = values[settings.HISTORY_CAP] or None if values[settings.HISTORY] else 0
    if keep is not None:
        if session_list.count_in_history(db) > keep:
            clear_history(workspace, keep)
    elif unfolded := workspace.ledger.meta("unfolded"):
        latest = session_list.latest_session(db)
        if latest and latest.key != unfolded:
            clear_history(workspace, keep_newest=2**62)
            with workspace.ledger.writing() as transaction:
                transaction.set_meta("unfolded", None)
