"""A database as of one commit, read without locks, and the proof that no writer tore the reading.

The formats are those of https://sqlite.org/fileformat2.html.
"""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path

import apsw

from tray_app.hermes.read_only_vfs import ReadOnlyFile, ReadOnlyVfs, open_shared

DATABASE_HEADER_BYTES = 100
LOG_HEADER = struct.Struct(">8xI4x8s8x")
"""The page size, and the salt that changes whenever the log starts again."""
FRAME_HEADER = struct.Struct(">II8s8x")
"""The page's number, a size that is not zero in a commit's last frame, and the salt."""


class Snapshot:
    """Nothing that is read through `db`, an error included, counts until `is_intact` says so."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._log_path = Path(f"{path}-wal")
        self._page_size = 0
        self._checksums: dict[int, int] = {}
        """Of each page that came from the database file. With a log, its number is enough."""
        self._is_reread_differently = False
        self._last_frame = b""
        self._last_frame_end = self._indexed_end = LOG_HEADER.size
        with ExitStack() as opened:
            self._file = opened.enter_context(open_shared(path))
            log = _open_if_present(self._log_path)
            opened.callback(log.close)
            self._log_header = log.read(LOG_HEADER.size)
            self.has_log = len(self._log_header) == LOG_HEADER.size
            self._vfs = ReadOnlyVfs(
                database=ReadOnlyFile(self._file, self._note_page),
                log=ReadOnlyFile(log if self.has_log else io.BytesIO(), self._note_frame),
            )
            opened.callback(self._vfs.unregister)
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    @cached_property
    def db(self) -> apsw.Connection:
        return self._opened.enter_context(closing(self._vfs.connect()))

    def is_intact(self) -> bool:
        """Whether all that has been read so far belongs to one committed state."""
        if not os.path.samestat(os.fstat(self._file.fileno()), self._path.stat()):
            return False
        if self.has_log:
            # A checkpoint overwrites only pages that are in the log. The header is compared
            # last, because a log that started again meanwhile has lost that list.
            is_safe = self._checksums.keys().isdisjoint(self._pages_logged_since())
            return (is_safe or self._is_latest()) and self._has_same_log()
        # Pages that are the same before and after a moment with no write under way were so at
        # that moment. File times are too coarse to tell.
        return self._has_same_log() and not self._has_hot_journal() and self._has_same_pages()

    def _note_page(self, offset: int, data: bytes) -> None:
        if len(data) > DATABASE_HEADER_BYTES:
            self._page_size = len(data)
            checksum = 0 if self.has_log else _checksum(offset, data)
            if self._checksums.setdefault(offset // len(data) + 1, checksum) != checksum:
                self._is_reread_differently = True

    def _note_frame(self, offset: int, data: bytes) -> None:
        """SQLite indexes whole frames, in order, and goes on only past one that it has verified."""
        page_size, _salt = LOG_HEADER.unpack(self._log_header)
        if len(data) == FRAME_HEADER.size + page_size:
            if self._last_frame:
                _page, ends_commit, _salt = FRAME_HEADER.unpack_from(self._last_frame)
                if ends_commit:
                    self._indexed_end = offset
            self._last_frame, self._last_frame_end = data, offset + len(data)

    def _pages_logged_since(self) -> Iterator[int]:
        page_size, log_salt = LOG_HEADER.unpack(self._log_header)
        with _open_if_present(self._log_path) as log:
            log.seek(self._indexed_end)
            while len(header := log.read(FRAME_HEADER.size)) == FRAME_HEADER.size:
                page, _ends_commit, salt = FRAME_HEADER.unpack(header)
                if salt != log_salt:
                    return
                yield page
                log.seek(page_size, os.SEEK_CUR)

    def _is_latest(self) -> bool:
        """Frames that were never committed, such as a killed writer's, reach no checkpoint."""
        with closing(Snapshot(self._path)) as latest, suppress(apsw.Error):
            latest.db.execute("PRAGMA schema_version").fetchall()
            return latest._log_position == self._log_position
        return False

    @property
    def _log_position(self) -> tuple[int, int, bytes]:
        return self._indexed_end, self._last_frame_end, self._last_frame

    def _has_same_log(self) -> bool:
        with _open_if_present(self._log_path) as log:
            header: bytes = log.read(LOG_HEADER.size)
        return header == self._log_header

    def _has_hot_journal(self) -> bool:
        """A rollback journal begins with zeros until the database itself is about to change."""
        with _open_if_present(Path(f"{self._path}-journal")) as journal:
            return any(journal.read(1))

    def _has_same_pages(self) -> bool:
        for page, checksum in self._checksums.items():
            offset = self._file.seek((page - 1) * self._page_size)
            if _checksum(offset, self._file.read(self._page_size)) != checksum:
                return False
        return not self._is_reread_differently


def _checksum(offset: int, page: bytes) -> int:
    # The file's header counts every commit, also one that changed nothing that was read.
    return zlib.crc32(page if offset else page[DATABASE_HEADER_BYTES:])


def _open_if_present(path: Path) -> io.FileIO | io.BytesIO:
    try:
        return open_shared(path)
    except FileNotFoundError:
        return io.BytesIO()
