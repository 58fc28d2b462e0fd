"""What is known about a session apart from its calls."""

import re
from typing import NamedTuple

SUBAGENT, CONTINUATION = "subagent", "continuation"
_CRON_ID = re.compile(r"cron_(.+?)_\d{8}_\d{6}")


class SessionFacts(NamedTuple):
    """One source's word on a session. Empty text and None mean that it does not know."""

    session_id: str
    first_at: float | None = None
    last_at: float | None = None
    source: str = ""
    project: str = ""
    parent_id: str = ""
    link: str = ""
    writer: str = ""
    closed_at: float | None = None
    started_at: float = 0
    """As Hermes has it. With the id, it tells the session from every other, in any home."""


def job_of(session_id: str) -> str:
    """The id of the cron job that a session belongs to, if any."""
    match = _CRON_ID.match(session_id)
    return match[1] if match else ""


class Session(NamedTuple):
    """A conversation. One that Hermes continued under a new id after compression is still one."""

    key: int
    session_id: str
    source: str
    project: str
    job: str
    profile: str
    host: str
    first_at: float
    last_at: float
    parent_key: int | None
