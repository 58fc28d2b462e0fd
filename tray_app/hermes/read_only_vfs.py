"""A file system for SQLite that can only read: no lock, no shared memory and no new file.

SQLite's own read-only mode creates a -wal and a -shm, and resets a -shm whose locks it cannot
see, as it cannot those of a Hermes in a virtual machine.
"""

import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import apsw

if sys.platform == "win32":
    import _winapi
    import msvcrt

    _SHARE_READ_WRITE_DELETE = 0x1 | 0x2 | 0x4

    def open_shared(path: Path) -> io.FileIO:
        """A file that `open` holds on Windows cannot be deleted, as Hermes' log must be."""
        handle = _winapi.CreateFile(
            str(path),
            _winapi.GENERIC_READ,
            _SHARE_READ_WRITE_DELETE,
            _winapi.NULL,
            _winapi.OPEN_EXISTING,
            0,
            _winapi.NULL,
        )
        return io.FileIO(msvcrt.open_osfhandle(handle, os.O_RDONLY))

else:

    def open_shared(path: Path) -> io.FileIO:
        return io.FileIO(path)


class ReadOnlyFile:
    """The method names are SQLite's. `on_read` is told the offset and the bytes of each read."""

    def __init__(self, file: io.FileIO | io.BytesIO, on_read: Callable[[int, bytes], None]) -> None:
        self._file = file
        self._on_read = on_read

    def xRead(self, amount: int, offset: int) -> bytes:
        self._file.seek(offset)
        data = self._file.read(amount)
        if offset and len(data) < amount:
            # SQLite would take the missing bytes for zeros.
            raise apsw.CorruptError("database disk image is cut short")
        self._on_read(offset, data)
        return data

    def xFileSize(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def _refuse(self, *_arguments: object) -> NoReturn:
        raise apsw.ReadOnlyError("Hermes' files are never written to")

    def _ignore(self, *_arguments: object) -> bool:
        return False

    xWrite = xTruncate = xSync = _refuse
    xLock = xUnlock = xCheckReservedLock = xFileControl = xClose = _ignore
    xSectorSize = xDeviceCharacteristics = _ignore


class ReadOnlyVfs(apsw.VFS):
    """Serves one database and its log. SQLite never sees a path, so any that Python opens works."""

    def __init__(self, database: ReadOnlyFile, log: ReadOnlyFile) -> None:
        self._name = f"read-only-{id(self)}"
        self._database = database
        self._log = log
        super().__init__(self._name, base="")

    def connect(self) -> apsw.Connection:
        db = apsw.Connection("state", flags=apsw.SQLITE_OPEN_READONLY, vfs=self._name)
        db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        # In this mode SQLite indexes the log in its own memory. The lock itself is ignored.
        db.execute("PRAGMA locking_mode = EXCLUSIVE").fetchall()
        db.execute("PRAGMA temp_store = MEMORY")
        return db

    def xOpen(self, name: object, flags: list[int]) -> Any:
        flags[1] = apsw.SQLITE_OPEN_READONLY
        return self._log if flags[0] & apsw.SQLITE_OPEN_WAL else self._database

    def xFullPathname(self, name: str) -> str:
        return name

    def xAccess(self, pathname: str, flags: int) -> bool:
        return pathname.endswith("-wal") and self._log.xFileSize() > 0

    def xDelete(self, filename: str, syncdir: bool) -> None:
        """SQLite would delete the log of an empty database."""
