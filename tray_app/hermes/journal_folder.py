"""A home's journal files: their sizes, and a note of the last ones that were removed."""

import json
import os
import time
from collections.abc import Mapping
from pathlib import Path

CAP_BYTES = 512 * 2**20
"""The bridge records nothing while the folder holds more."""
_REMOVED_NOTE = "removed.json"
# A writer begins a new file each day, so one that is untouched for longer is finished.
_FINISHED_AFTER_S = 2 * 86_400
# A folder's time stamp can be too coarse to show a second change that comes sooner than this.
_STAMP_TRUSTED_AFTER_S = 5


class JournalFolder:
    """Looks again only at files that can still grow, so that a month of them costs no more."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folder = str(path)
        self._listed_at_ns: int | None = None
        self._finished: dict[str, int] = {}
        self._growing: list[str] = []

    def sizes(self) -> dict[str, int]:
        """By name, with the last removed files too: a ledger that lacks them has a gap."""
        try:
            changed_at_ns = os.stat(self._folder).st_mtime_ns
            if changed_at_ns != self._listed_at_ns:
                self._list(changed_at_ns)
        except OSError:
            return {}
        sizes, now = dict(self._finished), time.time()
        for name in self._growing:
            # On Windows a directory listing's sizes lag behind a file that is being written.
            try:
                status = os.stat(f"{self._folder}/{name}")
            except OSError:
                continue
            sizes[name] = status.st_size
            if now - status.st_mtime > _FINISHED_AFTER_S:
                self._finished[name] = status.st_size
        self._growing = [name for name in self._growing if name not in self._finished]
        return sizes

    def removed(self) -> dict[str, int]:
        """The removed files of the latest day. Whoever has read them has read all before them."""
        try:
            note = json.loads((self.path / _REMOVED_NOTE).read_bytes())
            return {name: int(size) for name, size in note.items() if name.endswith(".jsonl")}
        except (OSError, ValueError, AttributeError, TypeError):
            return {}

    def removal_note(self, leaving: Mapping[str, int]) -> tuple[Path, bytes]:
        """What to save, and where, before these files are removed."""
        gone = {**self.removed(), **leaving}
        last_day = day_in_name(max(gone))
        note = {name: size for name, size in gone.items() if day_in_name(name) == last_day}
        return self.path / _REMOVED_NOTE, json.dumps(note).encode()

    def _list(self, changed_at_ns: int) -> None:
        names = [name for name in os.listdir(self._folder) if name.endswith(".jsonl")]
        known = {name: self._finished[name] for name in names if name in self._finished}
        present = set(names)
        removed = {name: size for name, size in self.removed().items() if name not in present}
        self._finished = known | removed
        self._growing = [name for name in names if name not in known]
        is_settled = time.time() - changed_at_ns / 1e9 > _STAMP_TRUSTED_AFTER_S
        self._listed_at_ns = changed_at_ns if is_settled else None


def day_in_name(file: str) -> str:
    """The UTC day on which a journal file was written, as an ISO date."""
    return file.rpartition("-")[0]
