"""The journal's records, with the limits past which one is set aside."""

from typing import Annotated, Literal

from msgspec import Meta, Raw, Struct

from tray_app.domain.entry import Flag
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.usage import MAIN, REVIEW, Route, Usage
from tray_app.domain.zone import EARLIEST_TIME, LATEST_TIME

FORMAT = 2
MAX_CALL_TOKENS = 10**8
MAX_CHARGE_USD = 10**5

Time = Annotated[float, Meta(ge=EARLIEST_TIME, le=LATEST_TIME)]
Name = Annotated[str, Meta(max_length=256)]
Tokens = Annotated[int, Meta(ge=0, le=MAX_CALL_TOKENS)]
# Providers are not held to whole numbers.
ReportedTokens = Annotated[float, Meta(ge=0, le=MAX_CALL_TOKENS)]
Millis = Annotated[float, Meta(ge=0, le=2**31)]
Number = Annotated[int, Meta(ge=1, le=2**53)]
HermesUsage = tuple[Tokens, Tokens, Tokens, Tokens, Tokens]


class Reported(Struct, gc=False):
    """The provider's own usage figures, in its API's terms."""

    prompt: ReportedTokens | None = None
    completion: ReportedTokens | None = None
    input: ReportedTokens | None = None
    output: ReportedTokens | None = None
    cached: ReportedTokens = 0
    written: ReportedTokens = 0
    reasoning: ReportedTokens | None = None
    cost: float | None = None
    upstream_cost: float = 0

    def usage(self, is_anthropic: bool) -> Usage | None:
        prompt = self.input if self.prompt is None else self.prompt
        output = self.output if self.completion is None else self.completion
        if prompt is None and output is None:
            return None
        cached, written = int(self.cached), int(self.written)
        # Anthropic's input leaves out cached tokens; every other API's prompt includes them.
        included = 0 if is_anthropic and self.prompt is None else cached + written
        fresh = max(0, int(prompt or 0) - included)
        return Usage(fresh, cached, written, int(output or 0), int(self.reasoning or 0))

    @property
    def charge_nano(self) -> int | None:
        """With the user's own key, OpenRouter reports its fee and the provider's charge apart."""
        if self.cost is None or not 0 <= self.cost + self.upstream_cost <= MAX_CHARGE_USD:
            return None
        return round((self.cost + self.upstream_cost) * NANO_PER_USD)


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
    pass


class Close(Record, tag="close"):
    pass


class Tool(Record, tag="tool"):
    name: Name
    duration_ms: Millis
    failed: bool
    arguments: Annotated[str, Meta(pattern=r"^[0-9a-f]{1,12}\Z")] = "0"
    """A keyed fingerprint."""


class Subagent(Record, tag="subagent"):
    parent: Name
    ended: bool


class Gap(Record, tag="gap"):
    reason: Name
    place: Name = ""


class Supplement(Record, tag="supplement"):
    """What `post_api_request` adds to record number `call`, which ended at the same `at`."""

    call: Number
    usage: HermesUsage | None = None
    duration_ms: Millis | None = None
    ttft_ms: Millis | None = None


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
    http_status: Annotated[int, Meta(ge=0, le=999)] | None = None
    reported: Reported | None = None
    usage: HermesUsage | None = None
    booked: bool | None = None
    """Whether Hermes counts it in state.db. Format 1 says so only when a hook told it."""
    answer: Raw = Raw()
    """The numbers of the provider's usage block by their paths, and a few short words."""
    is_partial: bool = False
    """Hermes is known to have dropped some of its counts."""
    cache_ttl: Name | None = None
    prompt: Raw = Raw()
    limits: dict[Name, Name] | None = None

    @property
    def route(self) -> Route:
        return Route(self.provider, self.endpoint, self.model)

    def counted(self) -> tuple[Usage, int]:
        """The call's tokens, and the flags that say how far they are known."""
        if self.outcome == "error":
            return Usage(), Flag.FAILED
        reported = self.reported
        if self.usage is not None and any(self.usage):
            counted = Usage(*self.usage)
            reasoning = counted.reasoning_tokens or int((reported and reported.reasoning) or 0)
            usage: Usage | None = counted._replace(reasoning_tokens=reasoning)
        else:
            usage = reported.usage(self.api == "anthropic_messages") if reported else None
        if usage is None or not any(usage):
            return Usage(), Flag.NO_USAGE
        # Hermes writes 0 for a reasoning count that it was not told.
        told = usage.reasoning_tokens or (reported and reported.reasoning is not None)
        # It books every whole answer, even if it is killed before it can say so.
        booked = self.booked or self.outcome == "ok"
        booking = Flag.MAYBE_BOOKED if self.purpose == REVIEW else Flag.BOOKED
        return usage, (Flag.REASONING if told else 0) | (booking if booked else 0)


AnyRecord = (
    Hello
    | StreamTiming
    | Toolset
    | TurnStart
    | TurnEnd
    | Close
    | Tool
    | Subagent
    | Gap
    | Supplement
    | Call
)
