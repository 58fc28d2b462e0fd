"""Brings the ledger up to date for a command, which may run with no collector beside it."""

from tray_app.service.ingestion.backlog import OnProgress, is_behind
from tray_app.service.workspace import Workspace

COLLECTOR_PATIENCE_S = 3.0


def catch_up(
    workspace: Workspace,
    on_progress: OnProgress = lambda _progress: None,
    patience_s: float = COLLECTOR_PATIENCE_S,
) -> bool:
    """False if another process holds the collector's lock and has not caught up in time."""
    if not is_behind(workspace):
        return True
    # Loading ingestion takes longer than a whole report on a ledger that is up to date.
    from tray_app.service.features.one_pass import collect_once

    return collect_once(workspace, on_progress, patience_s)
