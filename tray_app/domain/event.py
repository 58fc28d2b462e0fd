"""What happened in a session between its calls."""

from typing import NamedTuple

TOOL, TURN_START, TURN_END = "tool", "turn_start", "turn_end"
WAIT_START, WAIT_END = "wait_start", "wait_end"
APPROVAL, QUESTION, PASSWORD = "approval", "question", "password"
COMPLETED, FAILED, INTERRUPTED = "completed", "failed", "interrupted"


class Event(NamedTuple):
    session: int
    at: float
    """When it ended."""
    kind: str
    tool: str | None = None
    duration_ms: int = 0
    """Of a tool, without any wait for the user; or of a wait."""
    failed: bool = False
    fingerprint: int = 0
    """Of a tool's arguments, keyed. 0 if unknown."""
    detail: str = ""
    """What a wait is for, or how a turn ended."""
    result_bytes: int | None = None
