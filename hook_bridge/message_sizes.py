"""Sizes of a conversation's parts, for chat-completions, Anthropic and Responses requests.

Sizes are UTF-8 bytes, which track tokens across scripts better than characters do.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from typing import Any

SAMPLE_CHARS = 64
USER_OPENINGS = (
    ("[IMPORTANT: The user has invoked the", "skill"),
    ("[CONTEXT COMPACTION", "summary"),
)
IMAGE_TYPES = ("image", "image_url", "input_image")


def text_bytes(text: str) -> int:
    """Exact for ASCII and for short texts, sampled for the rest: encoding it all is too slow."""
    if text.isascii():
        return len(text)
    sample = text[:: len(text) // SAMPLE_CHARS | 1]
    return len(text) * len(sample.encode("utf-8", "replace")) // len(sample)


def value_bytes(value: Any) -> int:
    if isinstance(value, str):
        return text_bytes(value)
    if isinstance(value, dict):
        return sum([len(key) + 6 + value_bytes(item) for key, item in value.items()])
    if isinstance(value, list):
        return sum(map(value_bytes, value))
    return 0 if value is None else 4


class MessageSizes:
    """Adds messages up by part. Only tool names in `offered` are kept: a model can invent one."""

    def __init__(self, offered: Container[str]) -> None:
        self.parts: defaultdict[str, int] = defaultdict(int)
        self.images: defaultdict[str, int] = defaultdict(int)
        self.system: list[str] = []
        self.cache_ttl = ""
        self._offered = offered
        self._result_parts: dict[Any, str] = {}

    def add_messages(self, messages: list[dict[str, Any]]) -> None:
        parts = self.parts
        for message in messages:
            role = message.get("role")
            content = message.get("content")
            if role == "tool":
                part = self._result_parts.get(message.get("tool_call_id"), "result:")
            elif role == "assistant":
                part = "assistant"
                for call in message.get("tool_calls") or ():
                    function = call["function"]
                    self._add_call(call.get("id"), function["name"], function.get("arguments"))
                if reasoning := message.get("reasoning_content"):
                    parts["reasoning"] += value_bytes(reasoning)
            elif role is None:
                self._add_block("assistant", message)
                continue
            else:
                part = "user" if role == "user" else "system"
            if type(content) is str and part != "system" and content[:1] != "[":
                parts[part] += len(content) if content.isascii() else text_bytes(content)
            else:
                self.add_content(part, content)

    def add_content(self, part: str, content: Any) -> None:
        if isinstance(content, list):
            for block in content:
                if isinstance(block, dict):
                    self._add_block(part, block)
        elif isinstance(content, str) and part == "system":
            self.system.append(content)
        elif isinstance(content, str):
            if part in ("user", "assistant") and content[:1] == "[":
                part = next((p for text, p in USER_OPENINGS if content.startswith(text)), part)
            self.parts[part] += text_bytes(content)

    def _add_block(self, part: str, block: dict[str, Any]) -> None:
        kind = block.get("type")
        if control := block.get("cache_control"):
            self.cache_ttl = "1h" if control.get("ttl") == "1h" else "5m"
        if kind == "tool_result":
            part = self._result_parts.get(block.get("tool_use_id"), "result:")
            self.add_content(part, block.get("content"))
        elif kind == "tool_use":
            self._add_call(block.get("id"), block["name"], block.get("input"))
        elif kind == "function_call":
            self._add_call(block.get("call_id"), block["name"], block.get("arguments"))
        elif kind == "function_call_output":
            part = self._result_parts.get(block.get("call_id"), "result:")
            self.add_content(part, block.get("output"))
        elif kind in ("thinking", "reasoning"):
            self.parts["reasoning"] += value_bytes(block.get("thinking") or block.get("summary"))
        elif kind in IMAGE_TYPES:
            self.images[part] += 1
        else:
            self.add_content(part, block.get("text"))

    def _add_call(self, call_id: Any, name: str, arguments: Any) -> None:
        self._result_parts[call_id] = "result:" + name if name in self._offered else "result:"
        self.parts["tool_calls"] += len(name) + value_bytes(arguments)
