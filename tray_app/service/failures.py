"""Threads and child processes that die are logged, shown in Health and started again."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing

from tray_app.ledger.write.intake import add_notice
from tray_app.service.recovery import EXPECTED_ERRORS, explain
from tray_app.service.workspace import Workspace

LONGEST_PAUSE_S = 60
_log = logging.getLogger(__name__)


def report_death(workspace: Workspace, task: str, error: BaseException) -> None:
    """From any thread, and it never raises. `task` is a message for translation."""
    cause = explain(workspace, error)
    _log.error(
        "%s: %s", task, cause, exc_info=None if isinstance(error, EXPECTED_ERRORS) else error
    )
    try:
        with closing(workspace.another()) as own, own.ledger.writing() as transaction:
            add_notice(transaction, "died", task, cause, workspace.now())
    except Exception:  # noqa: BLE001
        _log.exception("The failure could not be noted in the ledger")


def keep_running(
    workspace: Workspace, task: str, work: Callable[[], object], stopping: threading.Event
) -> None:
    """The top of a thread: runs the work until it ends by itself, with longer pauses each time."""
    pause_s = 0.5
    while not stopping.is_set():
        try:
            work()
            return
        except Exception as error:  # noqa: BLE001
            report_death(workspace, task, error)
        stopping.wait(pause_s)
        pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
