"""What one ledger sends to another: a line of JSON for each batch of whole sessions."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, convert, field
from msgspec.structs import asdict

from tray_app.domain.activity import Activity
from tray_app.domain.entry import Entry
from tray_app.domain.event import TOOL, TURN_END, Event
from tray_app.domain.prices import Quote
from tray_app.domain.quotas import Quota
from tray_app.domain.session import SessionFacts
from tray_app.domain.usage import Counts, Route
from tray_app.hermes.records import Name, Time
from tray_app.ledger.remotes import StoredSession
from tray_app.ledger.rows import ENTRIES

MAX_LINE_BYTES = 256 * 2**20
Count = Annotated[int, Meta(ge=0, le=10**12)]
Nano = Annotated[int, Meta(ge=-(10**17), le=10**17)]
Figure = Annotated[float, Meta(ge=-1e16, le=1e16)]
Small = Annotated[int, Meta(ge=0, le=2**31)]


Path = Annotated[str, Meta(max_length=4096)]
Value = Nano | Name | None
# The first format sent these in place. Any column added since goes by name, in `more`.
_GROUPS = {
    "counts": Counts._fields,
    "money": ("cost_nano", "list_nano", "savings_nano"),
    "detail": ("duration_ms", "ttft_ms", "http_status", "step", "number"),
}
_first_route = attrgetter("provider", "endpoint", "model", "inferred")
_first_quote = attrgetter(
    *("kind", "rates", "source", "as_of", "borrowed_from"),
    *("tier_above_tokens", "peak", "long_cache", "inferred"),
)


class WireEntry(Struct, array_like=True):
    """An entry without its session and its day, which are the receiver's own."""

    route: Small
    purpose: Name
    at: Time
    flags: Small
    counts: tuple[Count, Count, Count, Count, Count, Count]
    money: tuple[Nano, Nano, Nano]
    quote: Small | None
    detail: tuple[Small | None, Small | None, Small | None, Small | None, Count | None]
    sizes: str | None
    more: dict[Name, Value] = {}

    @classmethod
    def of(cls, entry: Entry, sizes: bytes | None) -> "WireEntry":
        every = dict(zip(ENTRIES.columns, ENTRIES.row_of(entry), strict=True))
        groups: dict[str, Any] = {
            g: [every[name] for name in names] for g, names in _GROUPS.items()
        }
        placed = {*chain(*_GROUPS.values()), *cls.__struct_fields__, "session", "day"}
        return cls(
            route=entry.route,
            purpose=entry.purpose,
            at=entry.at,
            flags=entry.flags,
            quote=entry.quote,
            sizes=sizes.decode() if sizes else None,
            more={c: value for c, value in ENTRIES.by_column(entry).items() if c not in placed},
            **groups,
        )

    def entry(self, session: int, route: int, quote: int | None, day: int) -> Entry:
        values: dict[str, object] = {**self.more, **asdict(self)}
        for group, names in _GROUPS.items():
            values.update(zip(names, getattr(self, group), strict=True))
        ours = {"session": session, "route": route, "quote": quote, "day": day}
        return ENTRIES.read_by_column(values | ours)


class WireEvent(Struct, array_like=True):
    at: Time
    tool: Name | None
    duration_ms: Small
    failed: bool
    fingerprint: Nano
    kind: Name = ""
    detail: Name = ""
    result_bytes: Count | None = None

    @classmethod
    def of(cls, event: Event) -> "WireEvent":
        return cls(**{name: getattr(event, name) for name in cls.__struct_fields__})

    def event(self, session: int) -> Event:
        # The first format sent only tools and the ends of turns.
        kind = self.kind or (TURN_END if self.tool is None else TOOL)
        return Event(session=session, **asdict(self))._replace(kind=kind)


class WireSession(Struct):
    path: Path
    profile: Name
    session_id: Name
    first_at: Time | None
    last_at: Time | None
    source: Name
    project: Path
    parent_id: Name
    link: Name
    closed_at: float | None
    entries: list[WireEntry]
    events: list[WireEvent]
    started_at: float = 0

    @classmethod
    def of(cls, stored: StoredSession, *, is_live: bool) -> "WireSession":
        facts = stored.facts
        return cls(
            path=stored.path,
            profile=stored.profile,
            session_id=facts.session_id,
            first_at=facts.first_at,
            last_at=facts.last_at,
            source=facts.source,
            project=facts.project,
            parent_id=facts.parent_id,
            link=facts.link,
            started_at=facts.started_at,
            # Only the sender can tell that a session's process has exited.
            closed_at=facts.closed_at if is_live else facts.last_at,
            entries=[WireEntry.of(entry, sizes) for entry, sizes in stored.entries],
            events=list(map(WireEvent.of, stored.events)),
        )

    def facts(self) -> SessionFacts:
        return SessionFacts(
            session_id=self.session_id,
            first_at=self.first_at,
            last_at=self.last_at,
            source=self.source,
            project=self.project,
            parent_id=self.parent_id,
            link=self.link,
            started_at=self.started_at,
            closed_at=self.closed_at,
        )


class WireQuota(Struct):
    provider: Name
    account: Name
    name: Name
    used_pct: Figure | None
    remaining: Figure | None
    spent: Figure | None
    resets_at: Time | None
    at: Time

    @classmethod
    def of(cls, quota: Quota) -> "WireQuota":
        return cls(**{name: getattr(quota, name) for name in cls.__struct_fields__})

    def quota(self, host: str) -> Quota:
        return Quota(**asdict(self))._replace(account=f"{self.account}@{host}")


def wire_quotas(stored: Iterable[Quota]) -> list[WireQuota]:
    """This machine's own windows and balances."""
    return [WireQuota.of(quota) for quota in stored if not (quota.is_remote or quota.is_rate_limit)]


class WireStop(Struct):
    session_id: Name
    since: Time
    resumed: list[Name]
    """The sessions that a stop of all lets through."""


class Batch(Struct):
    format: Literal[1]
    ledger: Name
    """The sender's machine id, so that none is followed twice or follows itself."""
    revision: Annotated[int, Meta(ge=0, le=2**62)]
    """Every change up to this one has been sent."""
    sessions: list[WireSession] = []
    routes: dict[int, Route] = field(default_factory=dict, name="whole_routes")
    quotes: dict[int, Quote] = field(default_factory=dict, name="whole_quotes")
    first_routes: dict[int, Any] = field(default_factory=dict, name="routes")
    first_quotes: dict[int, Any] = field(default_factory=dict, name="quotes")
    """The first release refuses a route or quote with more fields than it knows."""
    toolsets: dict[Name, str] = {}
    activities: dict[Name, Activity] = {}
    quotas: list[WireQuota] | None = None
    """All of them, or None in a batch that says nothing about them."""
    stops: list[WireStop] | None = None
    """Likewise."""

    def __post_init__(self) -> None:
        self.routes = self.routes or convert(self.first_routes, dict[int, Route])
        self.quotes = self.quotes or convert(self.first_quotes, dict[int, Quote])

    def add_first_forms(self) -> None:
        self.first_routes = {key: _first_route(route) for key, route in self.routes.items()}
        self.first_quotes = {key: _first_quote(quote) for key, quote in self.quotes.items()}
