"""What the provider and Hermes each said about one call, and what that counts as."""

from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from tray_app.domain.entry import Difference, Flag
from tray_app.domain.usage import REVIEW, Route, Usage
from tray_app.hermes.answers.block import UNKNOWN_SHAPE, Tokens, tokens_in
from tray_app.hermes.records import Call, HermesUsage, Name, Supplement

_Block = Annotated[dict[Name, bool | int | float | Name], Meta(max_length=256)]
_block_decoder: msgspec.json.Decoder[_Block | None] = msgspec.json.Decoder(_Block | None)


class Counted(NamedTuple):
    usage: Usage
    flags: int
    difference: Difference = Difference()
    problem: str = ""


class Evidence(Struct, omit_defaults=True, gc=False):
    """Stored in the table `answers`: a field keeps its name and meaning."""

    model: str
    """The one asked for."""
    api: str = ""
    block: dict[str, bool | int | float | str] = {}
    is_unreadable: bool = False
    hermes_usage: HermesUsage | None = None
    is_partial: bool = False
    booked: bool | None = None
    """None where the bridge does not say, as in format 1."""
    is_accepted: bool = True
    """Hermes took it for a whole answer, which it books even if killed before it can say so."""

    @classmethod
    def of(cls, call: Call) -> "Evidence":
        evidence = cls(
            model=call.model,
            api=call.api,
            hermes_usage=call.usage,
            is_partial=call.is_partial,
            booked=None if call.v == 1 else call.booked,
            is_accepted=call.booked or call.outcome == "ok",
        )
        try:
            copied = _block_decoder.decode(call.answer) if call.answer else None
        except ValueError:
            copied, evidence.is_unreadable = None, True
        evidence.block = copied or (dict(call.reported.block()) if call.reported else {})
        return evidence

    @property
    def is_worth_keeping(self) -> bool:
        """Whether it holds more than the call's entry does."""
        return bool(self.block) or self.is_unreadable or self.is_partial or self.booked is not None

    def add(self, supplement: Supplement) -> None:
        self.hermes_usage = supplement.usage or self.hermes_usage
        self.is_accepted = True
        if supplement.booked is not None:
            self.booked = supplement.booked

    def counted(self, route: Route, purpose: str) -> Counted:
        """The provider's counts where they are whole, else Hermes'."""
        stated = tokens_in(self.block, self.api, route)
        problem = UNKNOWN_SHAPE if self.is_unreadable else stated.problem
        hermes = Usage(*self.hermes_usage) if self.hermes_usage and any(self.hermes_usage) else None
        usage = _best(stated, hermes)
        if usage is None or not any(usage):
            return Counted(Usage(), Flag.NO_USAGE, problem=problem)
        flags = self._booking(purpose)
        # Hermes writes 0 for a reasoning count that it was not told.
        if usage.reasoning_tokens or stated.reasoning_tokens is not None:
            flags |= Flag.REASONING
        is_thinking_known = usage.reasoning_tokens or (stated.is_whole and flags & Flag.REASONING)
        lacks_thinking = route.drops_thinking and usage.output_tokens and not is_thinking_known
        # Hermes 0.19 drops Converse's cache counts. Later releases state them, even as zero.
        lacks_cache = self.api == "bedrock_converse" and not any("cache" in p for p in self.block)
        if self.is_partial or lacks_thinking or (lacks_cache and not _has_cache(usage)):
            flags |= Flag.AT_LEAST
        if hermes is None or hermes == usage:
            return Counted(usage, flags, problem=problem)
        return Counted(usage, flags, Difference.between(hermes, usage), problem)

    def _booking(self, purpose: str) -> int:
        if self.booked is not None:
            return Flag.BOOKED if self.booked else 0
        if not self.is_accepted:
            return 0
        return Flag.MAYBE_BOOKED if purpose == REVIEW else Flag.BOOKED


def _best(stated: Tokens, hermes: Usage | None) -> Usage | None:
    ours = stated.usage
    if hermes is None or hermes == ours:
        return ours
    if ours is None or not stated.is_whole or not any(ours):
        return hermes._replace(
            reasoning_tokens=hermes.reasoning_tokens or stated.reasoning_tokens or 0
        )
    reasoning_tokens = ours.reasoning_tokens or hermes.reasoning_tokens
    if _has_cache(hermes) and not _has_cache(ours):
        # Hermes found cache counts under a name that the block lacks, or that we do not know.
        ours = hermes._replace(output_tokens=ours.output_tokens)
    return ours._replace(reasoning_tokens=reasoning_tokens)


def _has_cache(usage: Usage) -> bool:
    return usage.prompt_tokens > usage.input_tokens
