"""Model calls seen through hooks alone: before 0.17, and in an isolated plugin host.

No hook ends a cut or interrupted answer there, and on 0.13 none ends a failed one. Such an attempt
is recorded, with no duration, when its turn moves on.
"""

from __future__ import annotations

from .calls import Attempt, Calls, failure
from .message_sizes import MessageSizes, value_bytes
from .recorder import Payload, name_of, remember
from .turns import MAIN, Turns


class HookedCalls:
    def __init__(self, calls: Calls, turns: Turns) -> None:
        self._calls = calls
        self._turns = turns
        self._open: dict[str, Attempt] = {}
        self._histories: dict[str, dict[str, int]] = {}

    def turn_began(self, payload: Payload) -> None:
        self._abandon(self._turns.key(payload), failure(None, False))
        if "turn_id" not in payload and self._turns.purpose(payload) == MAIN:
            sizes = MessageSizes(())
            sizes.add_messages(payload.get("conversation_history") or [])
            remember(self._histories, name_of(payload.get("session_id")), sizes.parts)

    def started(self, payload: Payload) -> None:
        turn = self._turns.key(payload)
        if earlier := self._open.get(turn):
            repeated = earlier.record["step"] == payload.get("api_call_count")
            self._abandon(turn, failure(None, False) if repeated else {"outcome": "cut"})
        attempt = self._calls.start(payload, _request(payload))
        history = self._history(payload)
        if "prompt" not in attempt.record and history is not None:
            # 0.13 shows no request: the system prompt is what the history leaves of its length.
            system = max(0, int(payload.get("request_char_count") or 0) - sum(history.values()))
            attempt.record["prompt"] = {"parts": {**history, "system:guidance": system}}
        remember(self._open, turn, attempt)

    def finished(self, payload: Payload) -> None:
        self._calls.finish_from_hook(self._open.pop(self._turns.key(payload), None), payload)
        if (history := self._history(payload)) is not None:
            history["assistant"] += int(payload.get("assistant_content_chars") or 0)

    def failed(self, payload: Payload) -> None:
        self.finished({**payload, "error": True})

    def tool_finished(self, payload: Payload) -> None:
        if (history := self._history(payload)) is not None:
            history["tool_calls"] += value_bytes(payload.get("args"))
            history["result:" + name_of(payload.get("tool_name"))] += value_bytes(payload["result"])

    def turn_ended(self, payload: Payload) -> None:
        self._abandon(self._turns.key(payload), failure(None, bool(payload.get("interrupted"))))

    def _history(self, payload: Payload) -> dict[str, int] | None:
        if self._turns.purpose(payload) != MAIN:
            return None
        return self._histories.get(name_of(payload.get("session_id")))

    def _abandon(self, turn: str, fields: Payload) -> None:
        if attempt := self._open.pop(turn, None):
            self._calls.finish(attempt, {**fields, "duration_ms": None})


def _request(payload: Payload) -> Payload | None:
    """`request_messages` is whole; the rest comes from Hermes' shortened copy of the request."""
    if "request_messages" not in payload:
        return None
    body = (payload.get("request") or {}).get("body") or {}
    rest = {key: body.get(key) for key in ("tools", "system", "instructions")}
    return {**rest, "messages": payload["request_messages"]}
