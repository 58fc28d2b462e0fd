"""Where the bridge meets Hermes: finds the right home, and keeps every failure away from a turn."""

from __future__ import annotations

import logging
import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from .memory import process_memory
from .outlet import Outlet

ERRORS_IN_A_ROW = 5
REMEMBERED = 1024
NAME_CHARS = 256
EVENT_IDS = ("turn_id", "request_id", "api_request_id", "tool_call_id", "retry_count", "started_at")
OWN_FOLDER = os.path.dirname(os.path.abspath(__file__))

Payload = dict[str, Any]
T = TypeVar("T")


def name_of(value: object) -> str:
    """An id or a name from Hermes as bounded text."""
    return value[:NAME_CHARS] if isinstance(value, str) else ""


def remember(memory: dict[Any, T], key: object, value: T) -> T:
    """Store a value, forgetting the oldest: a gateway runs for months and ends no session."""
    memory[key] = value
    if len(memory) > REMEMBERED:
        memory.pop(next(iter(memory.copy())), None)
    return value


def current_home() -> str:
    # One desktop backend serves several profiles, so the home can differ with each event.
    constants = sys.modules.get("hermes_constants")
    return str(constants.get_hermes_home()) if constants else os.environ["HERMES_HOME"]


def _is_installed() -> bool:
    """Disconnect and Erase remove the plugin, but Hermes keeps it loaded until it restarts."""
    return os.path.isdir(OWN_FOLDER) or os.path.isdir(
        os.path.join(current_home(), "plugins", "hermes-tray")
    )


class Recorder:
    def __init__(self) -> None:
        self.memory = process_memory()
        self._outlets: dict[str, Outlet] = self.memory.outlets
        self._errors_in_a_row: dict[str, int] = {}
        self._unwritten_gaps: dict[str, Payload] = {}
        self._logged: set[str] = set()
        self._errors = 0

    def outlet(self) -> Outlet:
        home = current_home()
        return self._outlets.get(home) or self._outlets.setdefault(home, Outlet(home))

    def write(
        self, record: Payload, event: Payload | None = None, outlet: Outlet | None = None
    ) -> int | None:
        """Journal first, then tell the app. Returns the record's number."""
        outlet = outlet or self.outlet()
        number = outlet.journal.append(record)
        session = record.get("session", "")
        self._errors_in_a_row.pop(session, None)
        outlet.notify({"kind": record["kind"], "session": session, **(event or {})})
        return number

    def hook(self, handler: Callable[[Payload], None]) -> Callable[..., None]:
        """Wrap a handler as a Hermes hook that neither raises nor returns a value."""

        def handle_once(payload: Payload) -> None:
            if self._is_ours(handler.__qualname__, payload):
                handler(payload)

        def guarded(**payload: Any) -> None:
            self.guard(name_of(payload.get("session_id")), handle_once, payload)

        return guarded

    def _is_ours(self, handler: str, payload: Payload) -> bool:
        """Of two loaded copies that both hear of an event, the first records it."""
        ids = tuple(map(payload.get, EVENT_IDS))
        if not any(ids):
            return True
        handlers, event = self.memory.handlers, (handler, ids)
        return (handlers.get(event) or remember(handlers, event, self)) is self

    def guard(self, session: str, step: Callable[..., T], *arguments: Any) -> T | None:
        """Run one step of recording. None means that it failed, or that recording is off."""
        if self._unwritten_gaps:
            self._write_gaps()
        if self._errors_in_a_row.get(session, 0) >= ERRORS_IN_A_ROW:
            return None
        try:
            return step(*arguments) if _is_installed() else None
        except Exception as error:
            self._count(session, error)
            return None

    def _count(self, session: str, error: Exception) -> None:
        self._errors += 1
        frame = traceback.extract_tb(error.__traceback__)[-1]
        # The type and the place only: an exception's text can quote a conversation.
        place = f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"
        if place not in self._logged:
            self._logged.add(place)
            logging.getLogger(__name__).warning("hermes-tray skipped a measurement: %s", place)
        count = self._errors_in_a_row.get(session, 0) + 1
        if remember(self._errors_in_a_row, session, count) == ERRORS_IN_A_ROW:
            gap = {"kind": "gap", "at": time.time(), "session": session, "reason": "errors"}
            remember(self._unwritten_gaps, session, {**gap, "place": place, "errors": self._errors})
            self._write_gaps()

    def _write_gaps(self) -> None:
        # The cause is already logged. On a full disk the gap waits until there is room for it.
        with suppress(Exception):
            if not _is_installed():
                self._unwritten_gaps.clear()
                return
            outlet = self.outlet()
            for session, gap in self._unwritten_gaps.copy().items():
                try:
                    outlet.journal.append(gap)
                finally:
                    outlet.notify({"kind": "gap", "session": session})
                del self._unwritten_gaps[session]
