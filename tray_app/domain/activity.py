"""What a session is doing right now."""

from typing import NamedTuple

WAITING, STREAMING, TOOL, RETRYING = "waiting", "streaming", "tool", "retrying"


class Activity(NamedTuple):
    state: str
    since: float
    heard_at: float
    tool: str = ""
    live_tps: float | None = None
    """An estimate from characters: tokens are known only when the answer ends."""
