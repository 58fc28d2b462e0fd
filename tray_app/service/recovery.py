"""What happens when the ledger or the disk fails."""

import sqlite3

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.ledger.database import is_corruption
from tray_app.service.workspace import Workspace

EXPECTED_ERRORS = (TrayError, OSError, sqlite3.Error)


def recover(workspace: Workspace, error: BaseException) -> str | None:
    """If the ledger is corrupt, set it aside, put the last back-up in its place, and say so.

    The journals and Hermes' database then bring it up to date.
    """
    if not is_corruption(error):
        return None
    from tray_app.ledger import backups
    from tray_app.ledger.write.intake import add_notice

    workspace.close()
    path, now = workspace.paths.ledger, workspace.now()
    if not path.exists() or backups.is_sound(path):
        return _("The ledger was damaged and has been rebuilt.")  # by another process
    aside = backups.set_aside(path, "corrupt", now)
    backups.restore_newest(path, workspace.paths.backups)
    with workspace.ledger.writing() as transaction:
        add_notice(transaction, "recovered", aside.name, "", now)
    message = _("The ledger was damaged and has been rebuilt. The damaged file is kept as {path}.")
    return message.format(path=aside)


def explain(workspace: Workspace, error: BaseException) -> str:
    """One sentence that names the cause."""
    if isinstance(error, sqlite3.Error):
        message = _("The ledger at {path} cannot be used: {cause}.")
        return message.format(path=workspace.paths.ledger, cause=error)
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{error.filename}: {cause}." if error.filename else f"{cause}."
    return str(error)
