"""The size of a request by part: system prompt blocks, each tool's schema, and messages."""

from __future__ import annotations

import json
import time
from itertools import pairwise
from typing import Any, NamedTuple

from .message_sizes import MessageSizes, text_bytes
from .outlet import Outlet
from .recorder import Payload, name_of, remember

RULE = "═" * 46 + "\n"
# Hermes' markers, and the block that begins at each.
SYSTEM_MARKERS = (
    ("## Skills (mandatory)", "skills_index"),
    ("</available_skills>", "guidance"),
    ("\nHost: ", "environment"),
    ("# Project Context", "context_files"),
    (RULE + "MEMORY (", "memory"),
    (RULE + "USER PROFILE (", "user_profile"),
    ("Conversation started: ", "footer"),
    ("[IMPORTANT: The user launched this CLI session with", "skills"),
)


class Toolset(NamedTuple):
    fingerprint: str
    sizes: dict[str, int]


class PromptSizer:
    """Sizes schemas and system prompts once each: they repeat on every call of a session."""

    def __init__(self) -> None:
        self._toolsets: dict[object, Toolset] = {}
        self._systems: dict[object, tuple[str, dict[str, int]]] = {}

    def measure(self, request: Payload, outlet: Outlet) -> tuple[Payload, Toolset, str]:
        """Return the sizes to record, the tools on offer, and the cache lifetime asked for."""
        toolset = self._toolset(request.get("tools") or [], outlet)
        sizes = MessageSizes(toolset.sizes)
        sizes.add_content("system", request.get("system") or request.get("instructions"))
        messages = request.get("messages") or request.get("input") or []
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        sizes.add_messages(messages)
        fingerprint, blocks = self._system("".join(sizes.system), outlet)
        prompt = {
            "toolset": toolset.fingerprint,
            "system": fingerprint,
            "messages": len(messages),
            "parts": {**blocks, **sizes.parts},
        }
        if sizes.images:
            prompt["images"] = sizes.images
        return prompt, toolset, sizes.cache_ttl

    def _toolset(self, tools: list[Any], outlet: Outlet) -> Toolset:
        schemas = [tool.get("function", tool) for tool in tools if isinstance(tool, dict)]
        outline = tuple([(schema.get("name"), schema.get("description")) for schema in schemas])
        key = (outlet.journal.writer, hash(outline))
        if toolset := self._toolsets.get(key):
            return toolset
        texts = [json.dumps(tool, ensure_ascii=False) for tool in tools if isinstance(tool, dict)]
        sizes = {name_of(n): text_bytes(text) for (n, _), text in zip(outline, texts, strict=True)}
        toolset = Toolset(outlet.fingerprint("".join(texts)), sizes)
        record = {"kind": "toolset", "at": time.time(), "id": toolset.fingerprint, "sizes": sizes}
        outlet.journal.append(record)
        return remember(self._toolsets, key, toolset)

    def _system(self, text: str, outlet: Outlet) -> tuple[str, dict[str, int]]:
        key = (outlet.journal.writer, hash(text))
        return self._systems.get(key) or remember(
            self._systems, key, (outlet.fingerprint(text), _system_blocks(text))
        )


def _system_blocks(text: str) -> dict[str, int]:
    found = [(text.find(marker), block) for marker, block in SYSTEM_MARKERS]
    starts = [(0, "guidance"), *sorted(start for start in found if start[0] >= 0), (len(text), "")]
    sizes: dict[str, int] = {}
    for (start, block), (end, _) in pairwise(starts):
        if end > start:
            part = f"system:{block}"
            sizes[part] = sizes.get(part, 0) + text_bytes(text[start:end])
    return sizes
