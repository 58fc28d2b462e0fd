"""What happens when the ledger or the disk fails."""

import sqlite3

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.ledger import backups
from tray_app.ledger.database import is_corruption
from tray_app.service.workspace import Workspace

EXPECTED_ERRORS = (TrayError, OSError, sqlite3.Error)


def recover(workspace: Workspace, error: BaseException) -> str | None:
    """If the ledger is corrupt, set it aside, put the last back-up in its place, and say so.

    The journals and Hermes' database then bring it up to date.
    """
    if not is_corruption(error):
        return None
    workspace.close()
    path = workspace.paths.ledger
    notice = backups.rebuild(path, workspace.paths.backups, workspace.now())
    if notice is None or not notice.subject:
        return _("The ledger was damaged and has been rebuilt.")
    message = _("The ledger was damaged and has been rebuilt. The damaged file is kept as {path}.")
    return message.format(path=path.with_name(notice.subject))


def explain(workspace: Workspace, error: BaseException) -> str:
    """One sentence that names the cause."""
    if isinstance(error, sqlite3.Error):
        message = _("The ledger at {path} cannot be used: {cause}.")
        return message.format(path=workspace.paths.ledger, cause=error)
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{error.filename}: {cause}." if error.filename else f"{cause}."
    if isinstance(error, TrayError):
        return str(error)
    # Only its type: the text of an error that we did not foresee could quote anything.
    return _("An unexpected error occurred ({kind}).").format(kind=type(error).__name__)
