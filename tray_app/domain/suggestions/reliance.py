"""The toolsets and MCP servers that the user evidently relies on, though none may have run."""

from collections.abc import Iterable

from tray_app.domain.session import SUBAGENT
from tray_app.domain.tokens.categories import TOOLSET, schema_part
from tray_app.domain.usage import VOICE

RELIED_ON_DAYS = 30
CRON = "cron"
# A session's source or a call's purpose, and the toolset that goes with it.
_TOOLSETS = {
    CRON: "cronjob",
    SUBAGENT: "delegation",
    VOICE: "tts",
    "homeassistant": "homeassistant",
    "vision": "vision",
    "web_extract": "web",
    "session_search": "session_search",
}


def relied_on(tools: Iterable[str], uses: Iterable[str], servers: list[str]) -> frozenset[str]:
    """The schema parts. `uses` are sources of sessions and purposes of calls."""
    by_use = {TOOLSET + _TOOLSETS[use] for use in uses if use in _TOOLSETS}
    return frozenset(by_use | {schema_part(tool, servers) for tool in tools})
