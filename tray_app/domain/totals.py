"""Sums of ledger entries, which keep unknown apart from zero."""

from collections.abc import Iterable
from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.usage import Usage

Sums = tuple[int, int, int, int, int, int, int, int, int, int, int]
"""Flags, calls, the five token counts, cost, list value, savings and duration of like entries."""

_HAS_USAGE = 1 << 20
_HAS_SAVINGS = 1 << 21
_KNOWN_CASH = Flag.BILLED | Flag.ESTIMATED | Flag.PLAN | Flag.LOCAL


class Totals(NamedTuple):
    flags: int = 0
    calls: int = 0
    failed_calls: int = 0
    calls_without_usage: int = 0
    imported_calls: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    known_reasoning_tokens: int = 0
    unpriced_tokens: int = 0
    billed_nano: int = 0
    estimated_nano: int = 0
    plan_nano: int = 0
    known_list_nano: int = 0
    known_savings_nano: int = 0
    timed_output_tokens: int = 0
    timed_ms: int = 0

    @classmethod
    def of(cls, rows: Iterable[Sums]) -> "Totals":
        return cls.merged([_from_sums(*row) for row in rows])

    @classmethod
    def merged(cls, parts: "list[Totals]") -> "Totals":
        if len(parts) < 2:
            return parts[0] if parts else cls()
        flags = 0
        for part in parts:
            flags |= part.flags
        return cls(flags, *list(map(sum, zip(*parts, strict=True)))[1:])

    @property
    def prompt_tokens(self) -> int:
        return self._usage.prompt_tokens

    @property
    def total_tokens(self) -> int:
        return self._usage.total_tokens

    @property
    def tokens_known(self) -> bool:
        return self._known(_HAS_USAGE)

    @property
    def reasoning_tokens(self) -> int | None:
        return self.known_reasoning_tokens if self._known(Flag.REASONING) else None

    @property
    def cost_nano(self) -> int | None:
        return self.billed_nano + self.estimated_nano if self._known(_KNOWN_CASH) else None

    @property
    def list_nano(self) -> int | None:
        return self.known_list_nano if self._known(Flag.LISTED) else None

    @property
    def plan_list_nano(self) -> int | None:
        return None if self.flags & Flag.PLAN and not self.plan_nano else self.plan_nano

    @property
    def savings_nano(self) -> int | None:
        return self.known_savings_nano if self._known(_HAS_SAVINGS) else None

    @property
    def cache_hit_pct(self) -> float | None:
        prompt_tokens = self.prompt_tokens
        return 100 * self.cache_read_tokens / prompt_tokens if prompt_tokens else None

    @property
    def average_tps(self) -> float | None:
        if not self.timed_ms or not self.flags & _HAS_USAGE:
            return None
        return 1000 * self.timed_output_tokens / self.timed_ms

    @property
    def is_lower_bound(self) -> bool:
        """Some of the calls used more than was reported."""
        return bool(self.flags & (Flag.NO_USAGE | Flag.AT_LEAST))

    @property
    def _usage(self) -> Usage:
        return Usage._make(self[5:10])

    def _known(self, flag: int) -> bool:
        # A request that the provider refused used nothing, which is a known zero.
        return bool(self.flags & flag) or self.flags & ~(Flag.FAILED | Flag.TIMED) == 0


def _from_sums(
    flags: int,
    calls: int,
    fresh: int,
    read: int,
    written: int,
    output: int,
    reasoning: int,
    cost: int,
    listed: int,
    savings: int,
    duration_ms: int,
) -> Totals:
    if not flags & (Flag.FAILED | Flag.NO_USAGE):
        flags |= _HAS_USAGE
    if flags & Flag.LISTED and not flags & Flag.PLAN:
        flags |= _HAS_SAVINGS
    return Totals(
        flags,
        calls,
        calls if flags & Flag.FAILED else 0,
        calls if flags & Flag.NO_USAGE else 0,
        calls if flags & Flag.IMPORTED else 0,
        fresh,
        read,
        written,
        output,
        reasoning,
        fresh + read + written + output if flags & Flag.UNPRICED else 0,
        cost if flags & Flag.BILLED else 0,
        cost if flags & Flag.ESTIMATED else 0,
        listed if flags & Flag.PLAN else 0,
        listed,
        savings,
        output if flags & Flag.TIMED else 0,
        duration_ms if flags & Flag.TIMED else 0,
    )
