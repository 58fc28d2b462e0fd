"""What happened in a session between its calls."""

from typing import NamedTuple


class Event(NamedTuple):
    session: int
    at: float
    tool: str | None
    """None for the end of a turn."""
    duration_ms: int = 0
    failed: bool = False
    fingerprint: int = 0
    """Of a tool's arguments, keyed. 0 if unknown."""
