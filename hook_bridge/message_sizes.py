"""Sizes of a conversation's parts, for chat, Anthropic, Responses and Converse requests.

Sizes are UTF-8 bytes, which track tokens across scripts better than characters do.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container
from typing import Any

from . import deferred_tools

SAMPLE_CHARS = 64
USER_OPENINGS = (
    ("[IMPORTANT: The user has invoked the", "skill"),
    ("[CONTEXT COMPACTION", "summary"),
)
IMAGE_TYPES = ("image", "image_url", "input_image")
TEXT_TYPES = ("text", "input_text", "output_text", None)
REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning")
ROLE_PARTS = {"user": "user", "system": "system", "developer": "system"}
# The part that holds whatever has a shape that is not known here.
UNKNOWN = "unknown"
# Stands for the part of a result that belongs to the deferred tools named in its call.
SHARED = "shared"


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
        self._shared_results: dict[Any, list[str]] = {}

    def add_messages(self, messages: list[dict[str, Any]]) -> None:
        parts = self.parts
        for message in messages:
            role = message.get("role")
            content = message.get("content")
            if role == "tool":
                part = self._result_parts.get(message.get("tool_call_id"), "result:")
                if part == SHARED:
                    self._add_result(message.get("tool_call_id"), content)
                    continue
            elif role == "assistant" and ("content" in message or "tool_calls" in message):
                part = "assistant"
                for call in message.get("tool_calls") or ():
                    function = call["function"]
                    self._add_call(call.get("id"), function["name"], function.get("arguments"))
                if reasoning := message.get("reasoning_content"):
                    parts["reasoning"] += value_bytes(reasoning)
            elif role is None:
                self._add_block("assistant", message)
                continue
            elif role in ROLE_PARTS and "content" in message:
                part = ROLE_PARTS[role]
            else:
                self.add_unknown(message)
                continue
            if type(content) is str and part != "system" and content[:1] != "[":
                parts[part] += len(content) if content.isascii() else text_bytes(content)
            else:
                self.add_content(part, content)

    def add_content(self, part: str, content: Any) -> None:
        if isinstance(content, str) and part == "system":
            self.system.append(content)
        elif isinstance(content, str):
            if part in ("user", "assistant") and content[:1] == "[":
                part = next((p for text, p in USER_OPENINGS if content.startswith(text)), part)
            self.parts[part] += text_bytes(content)
        elif isinstance(content, list):
            for block in content:
                if isinstance(block, dict):
                    self._add_block(part, block)
                else:
                    self.add_content(part, block)
        elif content is not None:
            self.add_unknown(content)

    def add_unknown(self, value: Any) -> None:
        self.parts[UNKNOWN] += value_bytes(value)

    def _add_block(self, part: str, block: dict[str, Any]) -> None:
        kind = block.get("type")
        if control := block.get("cache_control") or block.get("cachePoint"):
            self.cache_ttl = "1h" if control.get("ttl") == "1h" else "5m"
        if kind in TEXT_TYPES and "text" in block:
            self.add_content(part, block["text"])
        elif kind == "tool_result":
            self._add_result(block.get("tool_use_id"), block.get("content"))
        elif kind == "tool_use":
            self._add_call(block.get("id"), block["name"], block.get("input"))
        elif kind == "function_call":
            self._add_call(block.get("call_id"), block["name"], block.get("arguments"))
        elif kind == "function_call_output":
            self._add_result(block.get("call_id"), block.get("output"))
        elif kind in REASONING_TYPES:
            self.parts["reasoning"] += value_bytes(block.get("thinking") or block.get("summary"))
        elif kind in IMAGE_TYPES:
            self.images[part] += 1
        elif kind == "compaction":
            self.parts["summary"] += value_bytes(block)
        elif kind is None:
            self._add_converse_block(part, block)
        else:
            self.add_unknown(block)

    def _add_converse_block(self, part: str, block: dict[str, Any]) -> None:
        """Bedrock names a block by its only key."""
        if use := block.get("toolUse"):
            self._add_call(use.get("toolUseId"), use["name"], use.get("input"))
        elif result := block.get("toolResult"):
            self._add_result(result.get("toolUseId"), result.get("content"))
        elif reasoning := block.get("reasoningContent"):
            self.parts["reasoning"] += value_bytes(reasoning.get("reasoningText", {}).get("text"))
        elif "json" in block:
            self.parts[part] += value_bytes(block["json"])
        elif "image" in block:
            self.images[part] += 1
        elif "cachePoint" not in block:
            self.add_unknown(block)

    def _add_call(self, call_id: Any, name: str, arguments: Any) -> None:
        self.parts["tool_calls"] += len(name) + value_bytes(arguments)
        self._result_parts[call_id] = "result:" + name if name in self._offered else "result:"
        if prefix := deferred_tools.RESULT_PREFIXES.get(name):
            named = filter(self._exists, deferred_tools.named_tools(arguments))
            if parts := [prefix + tool for tool in named]:
                self._result_parts[call_id], self._shared_results[call_id] = SHARED, parts

    def _exists(self, tool: str) -> bool:
        return tool in self._offered or deferred_tools.is_registered(tool)

    def _add_result(self, call_id: Any, content: Any) -> None:
        part = self._result_parts.get(call_id, "result:")
        self.add_content(part, content)
        if part == SHARED:
            parts, size = self._shared_results[call_id], self.parts.pop(SHARED, 0)
            for sharer in parts:
                self.parts[sharer] += size // len(parts)
            if images := self.images.pop(SHARED, 0):
                self.images[parts[0]] += images
