"""Follows the bridge's live events. They drive the display and never reach a total."""

from typing import Annotated

from msgspec import Meta, Struct

from tray_app.domain.activity import RETRYING, STREAMING, TOOL, WAITING, Activity
from tray_app.domain.usage import MAIN
from tray_app.hermes.records import Name

# No hook ends a turn after a fatal error, so every state expires.
EXPIRY_S = {WAITING: 600, STREAMING: 120, TOOL: 1800, RETRYING: 30}
CHARS_PER_TOKEN = 4
MAX_SESSIONS = 100


class Event(Struct):
    kind: Name
    session: Name = ""
    purpose: Name = MAIN
    outcome: Name = ""
    tool: Name | None = None
    chars: Annotated[int, Meta(ge=0, le=10**8)] = 0
    seconds: Annotated[float, Meta(ge=0, le=10**6)] = 0.0


class Activities:
    def __init__(self) -> None:
        self._by_session: dict[str, Activity] = {}

    def current(self, now: float) -> dict[str, Activity]:
        items = list(self._by_session.items())[-MAX_SESSIONS:]
        self._by_session = {s: a for s, a in items if now - a.heard_at < EXPIRY_S[a.state]}
        return dict(self._by_session)

    def hear(self, event: Event, now: float) -> None:
        if event.purpose != MAIN:
            return
        before = self._by_session.pop(event.session, None)
        if after := _next(before, event, now):
            self._by_session[event.session] = after


def _next(before: Activity | None, event: Event, now: float) -> Activity | None:
    if event.kind in ("turn_start", "call_start"):
        return Activity(WAITING, now, now)
    if event.kind == "stream":
        rate = event.chars / CHARS_PER_TOKEN / event.seconds if event.seconds > 0.15 else None
        since = before.since if before and before.state == STREAMING else now
        return Activity(STREAMING, since, now, live_tps=rate)
    if event.kind == "call" and event.outcome == "error":
        return Activity(RETRYING, now, now)
    if event.kind == "call" and event.tool is not None:
        return Activity(TOOL, now, now, event.tool)
    return None if event.kind in ("call", "turn_end", "close", "gap") else before
