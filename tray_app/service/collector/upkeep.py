"""Housekeeping by the holder of the collector's lock: history limits, back-ups and old journals."""

import time
from contextlib import suppress

from tray_app.hermes.homes import Home
from tray_app.ledger.backups import back_up
from tray_app.ledger.read import sources
from tray_app.ledger.write import intake
from tray_app.service.history import apply_limits
from tray_app.service.workspace import Workspace

BACKUP_EVERY_S = 86_400


def upkeep(workspace: Workspace, *, lasting: bool) -> None:
    """A command that is about to exit makes a back-up only to let old journals go."""
    apply_limits(workspace)
    ledger, now = workspace.ledger, workspace.now()
    first_seen, backed_up_at = ledger.meta("first_collected_at"), ledger.meta("backed_up_at")
    if first_seen is None:
        with ledger.writing() as transaction:
            transaction.set_meta("first_collected_at", now)
    is_due = abs(now - (backed_up_at or 0)) >= BACKUP_EVERY_S
    if not is_due or ledger.meta("revision") == ledger.meta("backed_up_revision"):
        return
    spent = {home: _spent_journals(workspace, home) for home in workspace.homes}
    if not lasting and not (first_seen and any(files for _, files in spent.values())):
        return
    revision = ledger.meta("revision")
    back_up(ledger, workspace.paths.backups, now)
    with ledger.writing() as transaction:
        transaction.set_meta("backed_up_at", now)
        transaction.set_meta("backed_up_revision", revision)
        for home, (key, files) in spent.items():
            for file in files:
                with suppress(OSError):
                    (home.journal / file).unlink(missing_ok=True)
                    intake.drop_cursors(transaction, key, [file])


def _spent_journals(workspace: Workspace, home: Home) -> tuple[int, list[str]]:
    """Files that are wholly in the ledger, and whose day is so far past that nothing writes."""
    db = workspace.ledger.db
    stored = sources.stored_homes(db).get(str(home.path))
    if stored is None:
        return 0, []
    yesterday = time.strftime("%Y-%m-%d", time.gmtime(workspace.now() - 86_400))
    sizes = home.journal_sizes()
    # A torn last line stays beyond the cursor for good; so does a record from a newer bridge.
    holds_newer = any(notice.kind == "too_new" for notice in sources.notices(db, 0))
    return stored.key, [
        file
        for file, cursor in sources.cursors(db, stored.key).items()
        if file < yesterday
        and sizes.get(file, cursor.size) == (cursor.position if holds_newer else cursor.size)
    ]
