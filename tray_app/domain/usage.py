"""Billed tokens, and the route that they were billed on."""

from operator import add, sub
from typing import NamedTuple

MAIN = "main"
REVIEW = "background_review"
VOICE = "voice_chat"
ANALYSIS = "tray_analysis"


class Usage(NamedTuple):
    """The three prompt buckets do not overlap; reasoning is part of output."""

    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def prompt_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def total_tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens


class Counts(NamedTuple):
    """Some calls and their tokens. Flat, because the ledger stores it as a list of numbers."""

    calls: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def usage(self) -> Usage:
        _calls, *tokens = self
        return Usage(*tokens)

    @property
    def tokens(self) -> int:
        return self.usage.total_tokens

    def plus(self, other: "Counts") -> "Counts":
        return Counts(*map(add, self, other))

    def beyond(self, other: "Counts") -> "Counts":
        """Each count less the other's, never negative."""
        return Counts(*map(sub, self, map(min, self, other)))

    def at_most(self, other: "Counts") -> "Counts":
        return Counts(*map(min, self, other))

    def at_least(self, other: "Counts") -> "Counts":
        return Counts(*map(max, self, other))


class Route(NamedTuple):
    """A model at a provider. `endpoint` is `host[:port][/part...]`."""

    provider: str
    endpoint: str
    model: str
    inferred: bool = False
    """Hermes did not say where the call went; the provider is a guess or empty."""
    tier: str = ""
    """A service tier or speed with a price of its own, such as `priority` or `fast`."""
    region: str = ""
    router: str = ""
    """The model that was asked for, where `model` answered in its place."""

    @property
    def plain(self) -> "Route":
        """Whatever way a call was served, and however that is known."""
        return Route(provider=self.provider, endpoint=self.endpoint, model=self.model)

    @property
    def host(self) -> str:
        address = self.endpoint.partition("/")[0]
        return address[1:].partition("]")[0] if "[" in address else address.partition(":")[0]

    @property
    def drops_thinking(self) -> bool:
        """Hermes' native Gemini client leaves thinking tokens out of the output count."""
        return self.provider == "gemini"
