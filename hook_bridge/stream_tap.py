"""Stream timing: time to first token and a live rate, from four private methods of Hermes' agent.

Off until the user chooses it. The wrappers take a note and pass everything through.
"""

from __future__ import annotations

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

from .answers import rate_limits
from .calls import Attempt, Calls
from .recorder import Payload, Recorder, name_of

REPORT_EVERY_S = 0.2
STREAM_OPENED = "_stream_diag_capture_response"
TOKEN_METHODS = ("_fire_stream_delta", "_fire_reasoning_delta", "_fire_tool_gen_started")


class StreamTap:
    def __init__(self, recorder: Recorder, calls: Calls) -> None:
        self._recorder = recorder
        self._calls = calls
        self._wanted = False
        self._tried = False

    def apply_choice(self, _payload: Payload) -> None:
        """Runs as each turn begins, when Hermes has imported its agent."""
        self._wanted = self._recorder.outlet().wants_stream_timing()
        if not self._wanted or self._tried:
            return
        self._tried = True
        agent_class = getattr(sys.modules.get("run_agent"), "AIAgent", None)
        available = all(hasattr(agent_class, name) for name in (STREAM_OPENED, *TOKEN_METHODS))
        if available:
            self._wrap(agent_class, STREAM_OPENED, _stream_opened)
            for name in TOKEN_METHODS:
                self._wrap(agent_class, name, _token_arrived)
        self._recorder.write({"kind": "stream_timing", "at": time.time(), "available": available})

    def _wrap(self, agent_class: Any, name: str, note: Callable[..., None]) -> None:
        original = getattr(agent_class, name)

        def take_note(agent: Any, arguments: tuple[Any, ...]) -> None:
            key = getattr(agent, "_current_api_request_id", None) or agent.session_id
            if attempt := self._calls.running.get(name_of(key)):
                note(attempt, *arguments)

        @functools.wraps(original)
        def wrapper(agent: Any, *arguments: Any, **keywords: Any) -> Any:
            if self._wanted and arguments:
                session = name_of(getattr(agent, "session_id", ""))
                self._recorder.guard(session, take_note, agent, arguments)
            return original(agent, *arguments, **keywords)

        setattr(agent_class, name, wrapper)


def _stream_opened(attempt: Attempt, diagnostics: Any, response: Any = None, *_: Any) -> None:
    """Hermes notes when it sent the request, after its own preparation and on each reconnect."""
    attempt.stream_opened_at = float(diagnostics.get("started_at") or attempt.started_at)
    attempt.first_token_at = None
    attempt.streamed_chars = 0
    if limits := rate_limits(response):
        attempt.record["limits"] = limits


def _token_arrived(attempt: Attempt, text: Any, *_: Any) -> None:
    if not isinstance(text, str) or not text:
        return
    now = time.time()
    if attempt.first_token_at is None:
        attempt.first_token_at = now
    attempt.streamed_chars += len(text)
    if now - attempt.reported_at >= REPORT_EVERY_S:
        attempt.reported_at = now
        event = {
            "kind": "stream",
            "session": attempt.record["session"],
            "purpose": attempt.record["purpose"],
            "chars": attempt.streamed_chars,
            "seconds": now - attempt.first_token_at,
        }
        attempt.outlet.notify(event)
