"""A lock between processes, which the operating system releases when its holder dies."""

from pathlib import Path

from filelock import FileLock, Timeout


class ProcessLock:
    def __init__(self, path: Path) -> None:
        self._lock = FileLock(path, mode=0o600, thread_local=False)

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    def acquire(self) -> bool:
        """Without waiting. True also if this object holds it already."""
        try:
            return self.held or bool(self._lock.acquire(blocking=False))
        except Timeout:
            return False

    def release(self) -> None:
        self._lock.release()
