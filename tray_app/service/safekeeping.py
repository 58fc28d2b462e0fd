"""Backing up, restoring and erasing what the app has stored."""

import shutil
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.ledger.backups import is_sound
from tray_app.ledger.database import Ledger
from tray_app.service import connection
from tray_app.service.collector.backlog import wake_others
from tray_app.service.preferences import apply_outside_settings
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically

LEDGER, SETTINGS = "ledger.db", "settings.toml"
MAX_LEDGER_BYTES = 64 * 2**30


def back_up_to(workspace: Workspace, target: Path) -> None:
    """A zip file of the ledger and the settings."""
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        ledger, archive = Path(folder, LEDGER), Path(folder, "archive")
        workspace.ledger.copy_to(ledger)
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            zipped.write(ledger, LEDGER)
            if workspace.paths.settings.exists():
                zipped.write(workspace.paths.settings, SETTINGS)
        archive.chmod(0o600)
        archive.replace(target)


def restore_from(workspace: Workspace, source: Path) -> Path:
    """Returns a back-up of what was there before."""
    paths, before = workspace.paths, workspace.settings
    kept = workspace.ledger.path.with_name(f"before-restore-{workspace.now():.0f}.zip")
    with tempfile.TemporaryDirectory(dir=paths.data) as folder:
        ledger, settings = Path(folder, LEDGER), Path(folder, SETTINGS)
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(source) as zipped:
            for member in zipped.infolist():
                if member.filename in (LEDGER, SETTINGS) and member.file_size <= MAX_LEDGER_BYTES:
                    zipped.extract(member, folder)
        if not is_sound(ledger):
            raise WrongInputError(
                _("{name} is not a sound Hermes Tray back-up.").format(name=source.name)
            )
        with closing(Ledger(ledger)) as restored:
            back_up_to(workspace, kept)
            workspace.ledger.replace_with(restored)
        if settings.exists():
            save_atomically(paths.settings, settings.read_bytes())
    apply_outside_settings(workspace, before)
    wake_others(workspace)
    return kept


def erase_everything(workspace: Workspace) -> None:
    """Hermes' own files stay, apart from the bridge and its journals."""
    paths, before = workspace.paths, workspace.settings
    if workspace.homes:
        connection.disconnect(workspace)
    for folder in (paths.backups, *(home.bridge_data for home in workspace.homes)):
        if folder.exists():
            shutil.rmtree(folder)
    with tempfile.TemporaryDirectory() as scratch, closing(Ledger(Path(scratch, LEDGER))) as empty:
        workspace.ledger.replace_with(empty)
    copies = [path for name in ("ledger-*", "before-restore-*") for path in paths.data.glob(name)]
    own = (paths.settings, paths.resets, paths.window_state, paths.rate_table, paths.api_token)
    for path in (*own, *copies):
        path.unlink(missing_ok=True)
    for log in paths.data.glob(f"{paths.log.name}*"):
        log.write_bytes(b"")  # Windows cannot remove a log that is open.
    apply_outside_settings(workspace, before)
