"""The journal's records, with the limits past which one is set aside."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from tray_app.domain.event import TOOL, TURN_END, TURN_START, WAIT_END, WAIT_START, Event
from tray_app.domain.usage import MAIN, Route
from tray_app.domain.zone import EARLIEST_TIME, LATEST_TIME

FORMAT = 2
MAX_CALL_TOKENS = 10**8

Time = Annotated[float, Meta(ge=EARLIEST_TIME, le=LATEST_TIME)]
Name = Annotated[str, Meta(max_length=256)]
Tokens = Annotated[int, Meta(ge=0, le=MAX_CALL_TOKENS)]
# Providers are not held to whole numbers.
ReportedTokens = Annotated[float, Meta(ge=0, le=MAX_CALL_TOKENS)]
Millis = Annotated[float, Meta(ge=0, le=2**31)]
Number = Annotated[int, Meta(ge=1, le=2**53)]
HermesUsage = tuple[Tokens, Tokens, Tokens, Tokens, Tokens]


class Reported(Struct, gc=False):
    """Format 1's choice of the provider's usage figures."""

    prompt: ReportedTokens | None = None
    completion: ReportedTokens | None = None
    input: ReportedTokens | None = None
    output: ReportedTokens | None = None
    cached: ReportedTokens = 0
    written: ReportedTokens = 0
    reasoning: ReportedTokens | None = None
    cost: float | None = None
    upstream_cost: float = 0

    def block(self) -> dict[str, float]:
        """As format 2 would have copied it."""
        figures = {
            "usage.prompt_tokens": self.prompt,
            "usage.completion_tokens": self.completion,
            "usage.input_tokens": self.input,
            "usage.output_tokens": self.output,
            "usage.cached_tokens": self.cached or None,
            "usage.cache_write_tokens": self.written or None,
            "usage.reasoning_tokens": self.reasoning,
            "usage.cost": self.cost,
            "usage.cost_details.upstream_inference_cost": self.upstream_cost or None,
            "usage.is_byok": True if self.upstream_cost else None,
        }
        return {path: figure for path, figure in figures.items() if figure is not None}


class Record(Struct, tag_field="kind", kw_only=True, gc=False):
    v: Literal[1, 2]
    writer: Name
    n: Number
    at: Time
    session: Name = ""


class Hello(Record, tag="writer"):
    pid: Annotated[int, Meta(ge=0, le=2**32)]
    machine: Name = ""
    bridge: Name = ""
    hermes: Name = ""


class StreamTiming(Record, tag="stream_timing"):
    available: bool


class Toolset(Record, tag="toolset"):
    id: Name
    sizes: Raw


class TurnStart(Record, tag="turn_start"):
    source: Name = ""
    project: Annotated[str, Meta(max_length=4096)] = ""


class TurnEnd(Record, tag="turn_end"):
    outcome: Name = ""


class Wait(Record, tag="wait"):
    """One when Hermes asks the user, and one with `waited_ms` when that is over."""

    what: Name
    waited_ms: Millis | None = None


class Close(Record, tag="close"):
    pass


class Tool(Record, tag="tool"):
    name: Name
    duration_ms: Millis
    failed: bool
    arguments: Annotated[str, Meta(pattern=r"^[0-9a-f]{1,12}\Z")] = "0"
    """A keyed fingerprint."""
    waited_ms: Millis = 0
    """The part of its duration in which it waited for the user."""
    result_bytes: Annotated[int, Meta(ge=0, le=2**40)] | None = None


class Subagent(Record, tag="subagent"):
    parent: Name
    ended: bool


class Gap(Record, tag="gap"):
    reason: Name
    place: Name = ""


class Supplement(Record, tag="supplement"):
    """What `post_api_request` adds to record number `call`, which ended at the same `at`."""

    call: Number
    booked: bool | None = None
    usage: HermesUsage | None = None
    duration_ms: Millis | None = None
    ttft_ms: Millis | None = None
    streaming_ms: Millis | None = None


class Call(Record, tag="call"):
    model: Name
    outcome: Literal["ok", "cut", "error", "interrupted"]
    provider: Name = ""
    endpoint: Name = ""
    api: Name = ""
    source: Name = ""
    purpose: Name = MAIN
    step: Annotated[int, Meta(ge=0, le=2**31)] = 0
    duration_ms: Millis | None = None
    ttft_ms: Millis | None = None
    streaming_ms: Millis | None = None
    http_status: Annotated[int, Meta(ge=0, le=999)] | None = None
    reported: Reported | None = None
    usage: HermesUsage | None = None
    booked: bool | None = None
    """Whether Hermes counts it in state.db. Format 1 says so only when a hook told it."""
    answer: Raw = Raw()
    """The numbers of the provider's usage block by their paths, and a few short words."""
    is_partial: bool = False
    """Hermes is known to have dropped some of its counts."""
    context_limit: Tokens | None = None
    compress_at: Tokens | None = None
    is_first: bool | None = None
    cache_ttl: Name | None = None
    prompt: Raw = Raw()
    limits: dict[Name, Name] | None = None

    @property
    def route(self) -> Route:
        return Route(self.provider, self.endpoint, self.model)


AnyRecord = (
    Hello
    | StreamTiming
    | Toolset
    | TurnStart
    | TurnEnd
    | Wait
    | Close
    | Tool
    | Subagent
    | Gap
    | Supplement
    | Call
)
EventRecord = Tool | TurnStart | TurnEnd | Wait


def event_of(record: EventRecord, session: int) -> Event:
    at = record.at
    match record:
        case TurnStart():
            return Event(session=session, at=at, kind=TURN_START)
        case TurnEnd():
            return Event(session=session, at=at, kind=TURN_END, detail=record.outcome)
        case Wait():
            kind = WAIT_START if record.waited_ms is None else WAIT_END
            waited_ms = round(record.waited_ms or 0)
            return Event(
                session=session, at=at, kind=kind, duration_ms=waited_ms, detail=record.what
            )
        case Tool():
            return Event(
                session=session,
                at=at,
                kind=TOOL,
                tool=record.name,
                duration_ms=max(0, round(record.duration_ms - record.waited_ms)),
                failed=record.failed,
                fingerprint=int(record.arguments, 16),
                result_bytes=record.result_bytes,
            )
