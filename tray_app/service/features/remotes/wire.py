"""What one ledger sends to another: a line of JSON for each batch of whole sessions."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tray_app.domain.activity import Activity
from tray_app.domain.entry import Cost, Entry, Request, Timing
from tray_app.domain.prices import Quote
from tray_app.domain.usage import Counts, Route
from tray_app.hermes.records import Name, Time

MAX_LINE_BYTES = 256 * 2**20
Count = Annotated[int, Meta(ge=0, le=10**12)]
Nano = Annotated[int, Meta(ge=-(10**17), le=10**17)]
Small = Annotated[int, Meta(ge=0, le=2**31)]


class WireEntry(Struct, array_like=True):
    """An entry without its session and its day, which is the receiver's own."""

    route: Small
    purpose: Name
    at: Time
    flags: Small
    counts: tuple[Count, Count, Count, Count, Count, Count]
    money: tuple[Nano, Nano, Nano]
    quote: Small | None
    detail: tuple[Small | None, Small | None, Small | None, Small | None, Count | None]
    sizes: str | None

    @classmethod
    def of(cls, entry: Entry, sizes: bytes | None) -> "WireEntry":
        return cls(
            route=entry.route,
            purpose=entry.purpose,
            at=entry.at,
            flags=entry.flags,
            counts=entry.counts,
            money=entry.cost,
            quote=entry.quote,
            detail=(*entry.timing, *entry.request),
            sizes=sizes.decode() if sizes else None,
        )

    def entry(self, session: int, route: int, quote: int | None, day: int) -> Entry:
        counts, (duration_ms, ttft_ms, http_status, step, number) = (
            Counts(*self.counts),
            self.detail,
        )
        return Entry(
            session=session,
            route=route,
            purpose=self.purpose,
            at=self.at,
            day=day,
            flags=self.flags,
            calls=counts.calls,
            usage=counts.usage,
            cost=Cost(*self.money),
            quote=quote,
            timing=Timing(duration_ms=duration_ms, ttft_ms=ttft_ms),
            request=Request(http_status=http_status, step=step, number=number),
        )


class WireSession(Struct):
    path: Annotated[str, Meta(max_length=4096)]
    profile: Name
    session_id: Name
    first_at: Time | None
    last_at: Time | None
    source: Name
    project: Annotated[str, Meta(max_length=4096)]
    parent_id: Name
    link: Name
    closed_at: float | None
    entries: list[WireEntry]
    events: list[tuple[Time, Name | None, Small, bool, Nano]]


class Batch(Struct):
    format: Literal[1]
    ledger: Name
    """Tells a ledger from every other, so that none follows itself."""
    revision: Annotated[int, Meta(ge=0, le=2**62)]
    """Every change up to this one has been sent."""
    sessions: list[WireSession] = []
    routes: dict[int, Route] = {}
    quotes: dict[int, Quote] = {}
    toolsets: dict[Name, str] = {}
    activities: dict[Name, Activity] = {}
