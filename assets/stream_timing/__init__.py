"""Stream timing for Hermes Tray, on releases that say nothing about a stream.

It wraps four private methods of Hermes' agent, so it is a plugin apart from the bridge, and
installed only by the user's choice. The wrappers tell the bridge and pass everything through.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

# Hermes' method, and the bridge's method that hears of it.
NOTES = {
    "_stream_diag_capture_response": "opened",
    "_fire_stream_delta": "token",
    "_fire_reasoning_delta": "token",
    "_fire_tool_gen_started": "token",
}


def register(ctx: Any) -> None:
    tap = _shared().setdefault("tap", Tap())
    ctx.register_hook("pre_llm_call", tap.turn_began)
    ctx.register_hook("post_api_request", tap.call_ended)


def _shared() -> dict[str, Any]:
    """The bridge's entry in `sys`. It outlives a reload, after which nothing is wrapped twice."""
    entry: dict[str, Any] = vars(sys).setdefault("hermes_tray", {})
    return entry


class Tap:
    def __init__(self) -> None:
        # Stream hooks are the sign until a call shows whether `first_chunk_at` is there.
        offered = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", ())
        self._has_public_facts = "on_stream_delta" in offered
        self._listener: Any = None
        self._has_tried = False

    def call_ended(self, **payload: Any) -> None:
        self._has_public_facts = "first_chunk_at" in payload

    def turn_began(self, **_payload: Any) -> None:
        """By now Hermes has imported its agent, unless we run in an isolated host."""
        streams, module = _shared().get("streams"), sys.modules.get("run_agent")
        is_needed = streams and module and not self._has_public_facts
        self._listener = streams if streams and is_needed and streams.is_wanted() else None
        if self._listener is None or self._has_tried:
            return
        self._has_tried = True
        agent_class = getattr(module, "AIAgent", None)
        is_available = all(hasattr(agent_class, name) for name in NOTES)
        if is_available:
            for name, note in NOTES.items():
                self._wrap(agent_class, name, note)
        self._listener.report(is_available)

    def _wrap(self, agent_class: Any, name: str, note: str) -> None:
        original = getattr(agent_class, name)

        @functools.wraps(original)
        def wrapper(agent: Any, *arguments: Any, **keywords: Any) -> Any:
            if (listener := self._listener) and arguments:
                getattr(listener, note)(agent, *arguments)
            return original(agent, *arguments, **keywords)

        setattr(agent_class, name, wrapper)
