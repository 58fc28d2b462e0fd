"""Runs queries and slow actions off the interface's thread."""

import logging
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Signal

from tray_app.service.recovery import EXPECTED_ERRORS, explain
from tray_app.service.workspace import Workspace

T = TypeVar("T")


class _Job(NamedTuple):
    owner: QObject
    work: Callable[[Workspace], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]


class Loader(QObject):
    """One thread, which lives only while there is work, and holds the ledger open only as long."""

    busy_changed = Signal()
    _finished = Signal(object, object, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace.another()
        self._lock = threading.Lock()
        self._waiting: dict[object, _Job] = {}
        self._running = False
        self.unanswered = 0
        self._finished.connect(self._deliver)

    def submit(
        self,
        owner: QObject,
        work: Callable[[Workspace], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        *,
        replaces: bool = False,
    ) -> None:
        """With `replaces`, the owner's earlier job is dropped if it has not begun."""
        key = id(owner) if replaces else object()
        with self._lock:
            self.unanswered += key not in self._waiting
            self._waiting[key] = _Job(owner, work, done, failed)
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="loader", daemon=True).start()
        self.busy_changed.emit()

    def _run(self) -> None:
        while job := self._next():
            result, problem = None, ""
            try:
                result = job[0].work(self._workspace)
            except Exception as error:
                if not isinstance(error, EXPECTED_ERRORS):
                    logging.getLogger(__name__).exception("A job failed")
                problem = explain(self._workspace, error) or type(error).__name__
            # The list is emptied on the interface's thread, where widgets must be released.
            self._finished.emit(job, result, problem)

    def _next(self) -> list[_Job]:
        with self._lock:
            if self._waiting:
                return [self._waiting.pop(next(iter(self._waiting)))]
            self._workspace.close()
            self._running = False
            return []

    def _deliver(self, held: list[_Job], result: object, problem: str) -> None:
        job = held.pop()
        self.unanswered -= 1
        self.busy_changed.emit()
        if not shiboken6.isValid(job.owner):
            return
        if problem:
            job.failed(problem)
        else:
            job.done(result)
