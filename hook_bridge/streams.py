"""Time to first token and a live rate, from what the opt-in stream-timing plugin passes on."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from .answers import rate_limits
from .calls import Attempt, Calls
from .recorder import Recorder, name_of
from .unseen import Unseen

REPORT_EVERY_S = 0.2


class Streams:
    """That plugin calls the public methods. None of them raises."""

    def __init__(self, recorder: Recorder, calls: Calls, unseen: Unseen) -> None:
        self._recorder = recorder
        self._calls = calls
        self._unseen = unseen

    def is_wanted(self) -> bool:
        return bool(self._recorder.guard("", lambda: self._recorder.outlet().wants_stream_timing()))

    def report(self, is_available: bool) -> None:
        record = {"kind": "stream_timing", "at": time.time(), "available": is_available}
        self._recorder.guard("", self._recorder.write, record)

    def opened(self, agent: Any, *arguments: Any) -> None:
        self._note(self._stream_opened, agent, arguments)

    def token(self, agent: Any, *arguments: Any) -> None:
        self._note(_token_arrived, agent, arguments)

    def _note(self, note: Callable[..., None], agent: Any, arguments: tuple[Any, ...]) -> None:
        def take_note() -> None:
            if attempt := self._calls.running_for(agent):
                note(attempt, *arguments)

        self._recorder.guard(name_of(getattr(agent, "session_id", "")), take_note)

    def _stream_opened(
        self, attempt: Attempt, diagnostics: Any, response: Any = None, *_: Any
    ) -> None:
        """Hermes notes when it sent the request, after its preparation and on each reconnect."""
        if attempt.first_token_at is not None:
            self._unseen.stream_broke(attempt)
        attempt.stream_opened_at = float(diagnostics.get("started_at") or attempt.started_at)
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
