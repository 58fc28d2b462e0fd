"""Ledger entries for tests of the arithmetic."""

from tray_app.domain.entry import Cost, Entry, Request, Timing
from tray_app.domain.usage import Usage


def call_entry(session, at, flags, usage, cost_nano=0, step=None, route=1):
    return Entry(
        session=session,
        route=route,
        purpose="main",
        at=at,
        day=1,
        flags=flags,
        calls=1,
        usage=Usage(*usage),
        cost=Cost(cost_nano),
        quote=None,
        timing=Timing(),
        request=Request(step=step),
    )
