"""Runs queries and slow actions off the interface's thread."""

import logging
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple, TypeVar

import shiboken6
from PySide6.QtCore import QObject, Signal

from tray_app.service.recovery import EXPECTED_ERRORS, explain
from tray_app.service.workspace import Workspace

T = TypeVar("T")
_IN_ORDER = "in order"


class _Job(NamedTuple):
    owner: QObject
    work: Callable[[Workspace], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object]
    failed_unseen: Callable[[str], object] | None


class Loader(QObject):
    """A thread for each queue of jobs. It lives, and holds the ledger open, only while it works."""

    busy_changed = Signal()
    _finished = Signal(object, object, str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._lock = threading.Lock()
        self._queues: dict[object, list[_Job]] = {}
        self._idle_workspaces: list[Workspace] = []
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
        is_slow: bool = False,
        failed_unseen: Callable[[str], object] | None = None,
    ) -> None:
        """Jobs run in the order given, so that the user's last choice is the one that stays.

        One that `is_slow` runs beside the others. One that `replaces` waits only for its owner's
        running job, and drops the owner's waiting one. Once the owner is gone, a failure goes to
        `failed_unseen`.
        """
        name = id(owner) if replaces else object() if is_slow else _IN_ORDER
        with self._lock:
            if name not in self._queues:
                idle = self._idle_workspaces
                workspace = idle.pop() if idle else self._workspace.another()
                threading.Thread(
                    target=self._run, args=(name, workspace), name="loader", daemon=True
                ).start()
            queue = self._queues.setdefault(name, [])
            if replaces:
                self.unanswered -= len(queue)
                queue.clear()
            queue.append(_Job(owner, work, done, failed, failed_unseen))
            self.unanswered += 1
        self.busy_changed.emit()

    def _run(self, name: object, workspace: Workspace) -> None:
        while job := self._next(name):
            result, problem = None, ""
            try:
                with closing(workspace):
                    result = job[0].work(workspace)
            except Exception as error:
                if not isinstance(error, EXPECTED_ERRORS):
                    logging.getLogger(__name__).exception("A job failed")
                problem = explain(workspace, error) or type(error).__name__
            # The list is emptied on the interface's thread, where widgets must be released.
            self._finished.emit(job, result, problem)
        with self._lock:
            self._idle_workspaces.append(workspace)

    def _next(self, name: object) -> list[_Job]:
        with self._lock:
            if queue := self._queues[name]:
                return [queue.pop(0)]
            del self._queues[name]
            return []

    def _deliver(self, held: list[_Job], result: object, problem: str) -> None:
        job = held.pop()
        self.unanswered -= 1
        self.busy_changed.emit()
        if not shiboken6.isValid(job.owner):
            if problem and job.failed_unseen:
                job.failed_unseen(problem)
        elif problem:
            job.failed(problem)
        else:
            job.done(result)
