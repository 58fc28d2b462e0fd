"""Tools that Hermes keeps behind `tool_search`, `tool_describe` and `tool_call`."""

from __future__ import annotations

import json
import re
import sys
from typing import Any

CATALOGUE = "Deferred tool catalog ("
# The kind of part that each one's result is. An Anthropic subscription sees `mcp__<name>`.
RESULT_PREFIXES = {
    **dict.fromkeys(("tool_call", "mcp__tool_call"), "result:"),
    **dict.fromkeys(("tool_describe", "mcp__tool_describe"), "loaded:"),
}
_HEADING = re.compile(r".+ tools \(\d+\):")
_SUMMARY = re.compile(r"(.+?) \((?:\d+ )?tools (?:—|unavailable:)")
_NAME = re.compile(r"[\w.-]{1,128}")


def catalogue_sizes(description: Any) -> dict[str, int]:
    """The bytes of each tool's entry, or of `group:<name>` where a group's tools are not listed."""
    if not isinstance(description, str):
        return {}
    sizes: dict[str, int] = {}
    heading_bytes = 0
    for line in description.partition(CATALOGUE)[2].split("\n")[1:]:
        size = len(line.encode("utf-8", "replace")) + 1
        if line.startswith("- "):
            names = [line.removeprefix("- ").partition(":")[0]]
        elif _HEADING.fullmatch(line):
            heading_bytes = size
            continue
        elif summary := _SUMMARY.match(line):
            sizes[f"group:{summary[1]}"] = size
            continue
        else:
            names = line.split(", ")
        if all(map(_NAME.fullmatch, names)):
            sizes |= dict.fromkeys(names, (size + heading_bytes) // len(names))
        heading_bytes = 0
    return sizes


def named_tools(arguments: Any) -> list[str]:
    """The tools that a `tool_describe` or a `tool_call` asks for, as the model wrote them."""
    given = _decoded(arguments)
    if not isinstance(given, dict):
        return []
    asked = _decoded(given.get("calls") or given.get("names") or given.get("name"))
    listed = asked if isinstance(asked, list) else [asked]
    names = [one.get("name") if isinstance(one, dict) else one for one in listed]
    return [name for name in names if isinstance(name, str)]


def is_registered(tool: str) -> bool:
    """Hermes has the tool, although the request may not list it."""
    registry = getattr(sys.modules.get("tools.registry"), "registry", None)
    return registry is not None and registry.get_entry(tool) is not None


def _decoded(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value
