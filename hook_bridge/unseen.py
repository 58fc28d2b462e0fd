"""Calls that Hermes makes and counts nowhere. Each is recorded with no usage: "at least"."""

from __future__ import annotations

import atexit
import logging
import threading

from . import features
from .calls import Attempt, Calls, failure
from .recorder import Payload, Recorder, name_of
from .turns import MAIN, TITLE

SUMMARY_REQUEST = "You've reached the maximum number of tool-calling iterations"
STREAM_LOGGERS = ("agent.stream_diag", "run_agent")
STREAM_RETRY = "Stream %s on attempt"
TITLE_THREAD = "auto-title"


class Unseen:
    def __init__(self, recorder: Recorder, calls: Calls) -> None:
        self._recorder = recorder
        self._memory = recorder.memory
        self._calls = calls

    def watch(self, _payload: Payload) -> None:
        """Runs as a turn begins. One copy of the bridge watches for the whole process."""
        if not self._memory.is_watching:
            self._memory.is_watching = True
            atexit.register(self._recorder.hook(self.process_ended))
            for name in STREAM_LOGGERS:
                logging.getLogger(name).addFilter(self._notice_retry)

    def turn_answered(self, payload: Payload) -> None:
        """At the step limit, Hermes asks for a summary past every hook."""
        history = reversed(payload.get("conversation_history") or ())
        asked = next((one.get("content") for one in history if one.get("role") == "user"), None)
        last = self._memory.last_main.get(name_of(payload.get("session_id")))
        if last and name_of(asked).startswith(SUMMARY_REQUEST):
            self._calls.write_beside(last, {"outcome": "ok", "step": last.record["step"] + 1})

    def stream_broke(self, attempt: Attempt) -> None:
        """Hermes sends the request again within the same attempt, and counts only the last."""
        attempt.first_token_at = None
        self._calls.write_beside(attempt, {"outcome": "interrupted"})

    def process_ended(self, _payload: Payload) -> None:
        for attempt in self._calls.running.copy().values():
            # Without middleware, a request that failed for good has no hook to end it either.
            is_interrupted = attempt.record["purpose"] != MAIN or features.reports_side_calls()
            is_interrupted = is_interrupted or attempt.key in self._memory.executing
            self._calls.finish(attempt, {**failure(None, is_interrupted), "duration_ms": None})
        for session in self._memory.last_main.copy():
            self.session_closed({"session_id": session})

    def session_closed(self, payload: Payload) -> None:
        """Without side-call hooks, a title that is still being written shows only as a thread."""
        session = name_of(payload.get("session_id"))
        last = self._memory.last_main.pop(session, None)
        if last and not features.reports_side_calls() and _is_being_titled(session):
            self._calls.write_beside(last, {"purpose": TITLE, "outcome": "interrupted", "step": 0})

    def _notice_retry(self, entry: logging.LogRecord) -> bool:
        """A log filter that lets everything through. A reconnect shows nowhere but in the log."""
        if isinstance(entry.msg, str) and entry.msg.startswith(STREAM_RETRY):
            self._recorder.guard("", self._stream_retried, entry)
        return True

    def _stream_retried(self, entry: logging.LogRecord) -> None:
        diagnostics = features.callers_variable(("diag",), "get") or {}
        # A stream that brought nothing is not charged, and the last one is the attempt itself.
        if diagnostics.get("chunks") and "exhausted" not in (entry.args or ()):
            attempt = self._calls.running_for(features.calling_agent())
            if attempt:
                self.stream_broke(attempt)


def _is_being_titled(session: str) -> bool:
    titling = (thread for thread in threading.enumerate() if thread.name == TITLE_THREAD)
    return any(session in getattr(thread, "_args", ()) for thread in titling)
