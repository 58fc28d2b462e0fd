"""Rotating copies of the ledger, and putting one in place of a lost or corrupt file."""

import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from tray_app.ledger.database import Ledger
from tray_app.ledger.read.sources import Notice
from tray_app.ledger.write.intake import add_notice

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


def is_missing(path: Path) -> bool:
    """Or empty."""
    try:
        return path.stat().st_size == 0
    except FileNotFoundError:
        return True


def rebuild(path: Path, folder: Path, now: float) -> Notice | None:
    """Put the newest sound copy, or else an empty ledger, in the place of a lost or corrupt one.

    Returns the notice that it leaves in the ledger, or None if another process has done it.
    """
    from filelock import FileLock  # Loads asyncio, which a report need not wait for.

    with FileLock(path.with_name("rebuild.lock"), mode=0o600):
        was_lost = is_missing(path)
        if not was_lost and is_sound(path):
            return None
        copy = next(filter(is_sound, backups_in(folder)), None)
        copied_at = str(round(copy.stat().st_mtime)) if copy else ""
        aside = path.with_name(f"ledger-{'lost' if was_lost else 'corrupt'}-{_stamp(now)}.db")
        notice = Notice(
            kind="ledger_lost" if was_lost else "recovered",
            subject="" if was_lost else aside.name,
            detail=copied_at,
            at=now,
            times=1,
        )
        fresh = path.with_name("ledger-rebuilt.partial")
        fresh.unlink(missing_ok=True)
        if copy:
            shutil.copyfile(copy, fresh)
        with closing(Ledger(fresh)) as ledger, ledger.writing() as transaction:
            add_notice(transaction, notice.kind, notice.subject, notice.detail, now)
        # A log left beside the new file would be taken for its own.
        for suffix in ("-wal", "-shm", ""):
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").replace(f"{aside}{suffix}")
        fresh.replace(path)
        return notice


def _stamp(now: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
