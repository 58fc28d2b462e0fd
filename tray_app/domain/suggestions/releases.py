"""Which commands each release of Hermes takes. Measured on 0.13, 0.16, 0.19 and 0.22."""

import re
from typing import NamedTuple

Release = tuple[int, int]
# The TUI, the desktop app, one-shot runs and subagents take their tools from the CLI's list.
_AS_CLI = ("", "tui", "desktop", "oneshot", "subagent")
_PLATFORMS = (
    "cli|telegram|discord|slack|whatsapp|whatsapp_cloud|signal|bluebubbles|email|homeassistant"
    "|mattermost|matrix|dingtalk|feishu|wecom|wecom_callback|weixin|qqbot|yuanbao|webhook"
    "|api_server|cron"
)
_PLUGIN_PLATFORMS = "a2a|buzz|google_chat|irc|line|ntfy|photon|raft|simplex|sms|teams"
_FORCE, _FORCE_SINCE = " --force", (0, 19)


class _Limited(NamedTuple):
    pattern: str
    first: Release = (0, 0)
    last: Release = (999, 0)


_LIMITED = (
    _Limited(r"tools disable x_search\b", first=(0, 16)),
    # Later releases have it on already.
    _Limited(r"tools\.tool_search\.", first=(0, 16), last=(0, 19)),
    _Limited(r"title_generation\.enabled", first=(0, 19)),
    _Limited(r"--platform whatsapp_cloud$", first=(0, 19)),
    _Limited(rf"--platform ({_PLUGIN_PLATFORMS})$", first=(0, 22)),
    _Limited(r"tools disable (homeassistant|spotify)\b|--platform homeassistant$", last=(0, 19)),
)


def platform_of(source: str) -> str:
    return "cli" if source in _AS_CLI else source


def for_release(command: str, version: str) -> str | None:
    """The command as that Hermes takes it, if it does. An unknown one gets what all take."""
    if re.search(rf"--platform (?!({_PLATFORMS}|{_PLUGIN_PLATFORMS})$)", command):
        return None
    numbers = re.match(r"v?(\d+)\.(\d+)", version)
    release = (int(numbers[1]), int(numbers[2])) if numbers else None
    for limited in _LIMITED:
        is_supported = release and limited.first <= release <= limited.last
        if not is_supported and re.search(limited.pattern, command):
            return None
    return command if release and release >= _FORCE_SINCE else command.removesuffix(_FORCE)
