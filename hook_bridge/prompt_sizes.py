"""The size of a request by part: system prompt blocks, each tool's schema, and messages."""

from __future__ import annotations

import json
import time
from itertools import pairwise
from typing import Any, NamedTuple

from .deferred_tools import catalogue_sizes
from .message_sizes import UNKNOWN, MessageSizes, text_bytes, value_bytes
from .outlet import Outlet
from .recorder import Payload, name_of, remember

RULE = "═" * 46 + "\n"
# Hermes' markers, and the block that begins at each.
SYSTEM_MARKERS = (
    ("</available_skills>", "guidance"),
    ("\nHost: ", "environment"),
    ("# Project Context", "context_files"),
    (RULE + "MEMORY (", "memory"),
    (RULE + "USER PROFILE (", "user_profile"),
    ("Conversation started: ", "footer"),
    ("[IMPORTANT: The user launched this CLI session with", "skills"),
)
SKILLS_LIST, SKILLS_HEADING, SKILLS_PREAMBLE_CHARS = "<available_skills>\n", "## Skills", 3000
SIZED_KEYS = ("tools", "toolConfig", "system", "instructions", "messages", "input")
# Text beyond this, under another key or with no marker, is not a setting or a short instruction.
LARGE_BYTES = 4000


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
        try:
            return self._measure(request, outlet)
        except (AttributeError, KeyError, TypeError):
            return {"parts": {UNKNOWN: value_bytes(request)}}, Toolset("", {}), ""

    def _measure(self, request: Payload, outlet: Outlet) -> tuple[Payload, Toolset, str]:
        tools = request.get("tools") or (request.get("toolConfig") or {}).get("tools") or []
        toolset = self._toolset(tools, outlet)
        sizes = MessageSizes(toolset.sizes)
        sizes.add_content("system", request.get("system") or request.get("instructions"))
        messages = request.get("messages") or request.get("input") or []
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        sizes.add_messages(messages)
        has_conversation = "messages" in request or "input" in request
        for key in request.keys() - SIZED_KEYS:
            if not has_conversation or value_bytes(request[key]) > LARGE_BYTES:
                sizes.add_unknown(request[key])
        fingerprint, blocks = self._system("".join(sizes.system), outlet)
        for part, size in blocks.items():
            sizes.parts[part] += size
        prompt = {
            "toolset": toolset.fingerprint,
            "system": fingerprint,
            "messages": len(messages),
            "parts": dict(sizes.parts),
        }
        if sizes.images:
            prompt["images"] = sizes.images
        return prompt, toolset, sizes.cache_ttl

    def _toolset(self, tools: list[Any], outlet: Outlet) -> Toolset:
        tools = [tool for tool in tools if "cachePoint" not in tool]
        schemas = [tool.get("function") or tool.get("toolSpec") or tool for tool in tools]
        outline = tuple([(schema.get("name"), schema.get("description")) for schema in schemas])
        key = (outlet.journal.writer, hash(outline))
        if toolset := self._toolsets.get(key):
            return toolset
        texts = [json.dumps(tool, ensure_ascii=False) for tool in tools]
        sizes: dict[str, int] = {}
        for (name, description), text in zip(outline, texts, strict=True):
            deferred = catalogue_sizes(description)
            whole = len(text.encode("utf-8", "replace"))
            sizes |= {**deferred, name_of(name): whole - sum(deferred.values())}
        # The names count too: the ledger may hold these schemas with the catalogue unsplit.
        toolset = Toolset(outlet.fingerprint("".join([*texts, *sizes])), sizes)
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
    found = [start for start in [*found, (_skills_start(text), "skills_index")] if start[0] >= 0]
    if not found and text_bytes(text) > LARGE_BYTES:
        return {UNKNOWN: text_bytes(text)}
    starts = [(0, "guidance"), *sorted(found), (len(text), "")]
    sizes: dict[str, int] = {}
    for (start, block), (end, _) in pairwise(starts):
        if end > start:
            part = f"system:{block}"
            sizes[part] = sizes.get(part, 0) + text_bytes(text[start:end])
    return sizes


def _skills_start(text: str) -> int:
    """Found from the list backwards, since the user's own files may have such a heading too."""
    listed = text.find(SKILLS_LIST)
    if listed < 0:
        return listed
    heading = text.rfind(SKILLS_HEADING, max(0, listed - SKILLS_PREAMBLE_CHARS), listed)
    return heading if heading >= 0 else listed
