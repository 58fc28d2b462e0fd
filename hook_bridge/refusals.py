"""A finished answer of our own, in the shape that Hermes expects of each API.

Hermes puts a stream together before the middleware sees it, so one shape serves both ways. The
answer has no usage, so Hermes books no call.
"""

from __future__ import annotations

from contextlib import suppress
from types import SimpleNamespace

from . import features


def finished_answer(api: str, model: str, text: str) -> SimpleNamespace:
    """Hermes' adapters for Bedrock Converse and for Gemini hand it chat completions."""
    shapes = {"anthropic_messages": _message, "codex_responses": _response}
    return SimpleNamespace(id=None, model=model, usage=None, **shapes.get(api, _completion)(text))


def show_as_streamed(text: str) -> None:
    """A client that follows the stream may never show an answer that did not pass through it."""
    with suppress(Exception):
        features.calling_agent()._fire_stream_delta(text)


def _completion(text: str) -> dict[str, object]:
    message = SimpleNamespace(role="assistant", content=text, tool_calls=None)
    return {"choices": [SimpleNamespace(index=0, message=message, finish_reason="stop")]}


def _message(text: str) -> dict[str, object]:
    content = [SimpleNamespace(type="text", text=text)]
    return {"type": "message", "role": "assistant", "content": content, "stop_reason": "end_turn"}


def _response(text: str) -> dict[str, object]:
    """The item has no id: Hermes would send it back, and the provider would not know it."""
    content = [SimpleNamespace(type="output_text", text=text)]
    item = SimpleNamespace(type="message", role="assistant", status="completed", content=content)
    return {"status": "completed", "output": [item], "output_text": text}
