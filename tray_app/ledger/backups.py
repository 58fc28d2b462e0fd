"""Rotating copies of the ledger, and putting one in place of a corrupt file."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tray_app.ledger.database import Ledger

KEPT = 3


def backups_in(folder: Path) -> list[Path]:
    """Newest first."""
    return sorted(folder.glob("ledger-*.db"), key=lambda path: path.stat().st_mtime, reverse=True)


def back_up(ledger: Ledger, folder: Path, now: float) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    ledger.copy_to(folder / f"ledger-{_stamp(now)}.db")
    for old in backups_in(folder)[KEPT:]:
        old.unlink()


def is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            db.execute("SELECT count(*) FROM entries")
            return bool(db.execute("PRAGMA integrity_check").fetchone()[0] == "ok")
    except sqlite3.DatabaseError:
        return False


def set_aside(path: Path, label: str, now: float) -> Path:
    aside = path.with_name(f"ledger-{label}-{_stamp(now)}.db")
    for suffix in ("-wal", "-shm", ""):
        if Path(f"{path}{suffix}").exists():
            Path(f"{path}{suffix}").replace(f"{aside}{suffix}")
    return aside


def restore_newest(path: Path, folder: Path) -> None:
    if backup := next(filter(is_sound, backups_in(folder)), None):
        Path(shutil.copyfile(backup, path.with_suffix(".partial"))).replace(path)


def _stamp(now: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
