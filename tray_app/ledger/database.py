"""Opening the ledger, and its transactions."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.domain.zone import Zone
from tray_app.ledger.meta import meta_value, zone_of
from tray_app.ledger.migrations import MIGRATIONS
from tray_app.ledger.write.transaction import Transaction

BUSY_TIMEOUT_S = 30


class Ledger:
    """One connection, for one thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.db = sqlite3.connect(path, timeout=BUSY_TIMEOUT_S, isolation_level=None)
        try:
            is_current = self._format() == len(MIGRATIONS)
            self._use_write_ahead_log()  # A copy, which may have been put in its place, has none.
            if not is_current:
                self._migrate()
            self.db.execute("PRAGMA synchronous = NORMAL")
            self.db.execute("PRAGMA temp_store = MEMORY")
            self.db.execute("PRAGMA journal_size_limit = 8388608")
        except BaseException:
            self.db.close()
            raise

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        with self._transaction("IMMEDIATE"):
            transaction = Transaction(self.db)
            yield transaction
            transaction.finish()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Queries inside see one state of the ledger, whatever the collector commits meanwhile."""
        if self.db.in_transaction:
            yield self.db
        else:
            with self._transaction("DEFERRED"):
                yield self.db

    def version(self) -> tuple[int, int]:
        """Changes with every commit, by this connection or another."""
        return self.db.execute("PRAGMA data_version").fetchone()[0], self.db.total_changes

    def size_bytes(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return int(self.db.execute(query).fetchone()[0])

    def meta(self, name: str) -> Any:
        return meta_value(self.db, name)

    @property
    def zone(self) -> Zone:
        return zone_of(self.db)

    def copy_to(self, target: Path) -> None:
        partial = target.with_suffix(".partial")
        partial.unlink(missing_ok=True)
        try:
            self.db.execute("VACUUM INTO ?", (str(partial),))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def replace_with(self, other: "Ledger") -> None:
        """Through SQLite, so that other processes can keep the file open."""
        other.db.backup(self.db)
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[None]:
        # A deferred transaction that turns into a write fails at once and ignores busy_timeout.
        self.db.execute(f"BEGIN {mode}")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise

    def _format(self) -> int:
        number: int = self.db.execute("PRAGMA user_version").fetchone()[0]
        if number > len(MIGRATIONS):
            message = _("{path} was written by a newer Hermes Tray; upgrade to open it.")
            raise TrayError(message.format(path=self.path))
        return number

    def _migrate(self) -> None:
        if number := self._format():
            self.copy_to(self.path.with_name(f"ledger-format-{number}.db"))
        with self._transaction("IMMEDIATE"):
            for migration in MIGRATIONS[self._format() :]:
                migration(self.db)
            self.db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _use_write_ahead_log(self) -> None:
        # This pragma ignores busy_timeout when two processes create the ledger at once.
        deadline = time.monotonic() + BUSY_TIMEOUT_S
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)


def is_corruption(error: BaseException) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
