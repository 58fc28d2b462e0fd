"""Sums of ledger entries, which keep unknown apart from zero."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import NamedTuple

from tray_app.domain.entry import Cost, Entry, Flag
from tray_app.domain.tps import tokens_per_second
from tray_app.domain.usage import Usage

_HAS_USAGE = 1 << 20
_HAS_SAVINGS = 1 << 21
_KNOWN_CASH = Flag.BILLED | Flag.ESTIMATED | Flag.PLAN | Flag.LOCAL


class Sums(NamedTuple):
    """Of entries with the same flags. Each other field is a column of the rollups."""

    flags: int
    calls: int
    usage: Usage
    cost: Cost
    duration_ms: int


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
        return cls.merged([_from_sums(sums) for sums in rows])

    @classmethod
    def merged(cls, parts: "list[Totals]") -> "Totals":
        if len(parts) < 2:
            return parts[0] if parts else cls()
        added = cls(*map(sum, zip(*parts, strict=True)))
        return added._replace(flags=reduce(or_, (part.flags for part in parts)))

    @classmethod
    def of_entry(cls, entry: Entry) -> "Totals":
        flags, duration_ms = entry.flags & Flag.IN_TOTALS, entry.timing.duration_ms or 0
        return _from_sums(
            Sums(
                flags=flags,
                calls=entry.calls,
                usage=entry.usage,
                cost=entry.cost,
                duration_ms=duration_ms,
            )
        )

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
        if not self.flags & _HAS_USAGE:
            return None
        return tokens_per_second(output_tokens=self.timed_output_tokens, duration_ms=self.timed_ms)

    @property
    def is_lower_bound(self) -> bool:
        """Some of the calls used more than was reported."""
        return bool(self.flags & (Flag.NO_USAGE | Flag.AT_LEAST))

    @property
    def _usage(self) -> Usage:
        return Usage(
            input_tokens=self.input_tokens,
            cache_read_tokens=self.cache_read_tokens,
            cache_write_tokens=self.cache_write_tokens,
            output_tokens=self.output_tokens,
        )

    def _known(self, flag: int) -> bool:
        # A request that the provider refused used nothing, which is a known zero.
        return bool(self.flags & flag) or self.flags & ~(Flag.FAILED | Flag.TIMED) == 0


def _from_sums(sums: Sums) -> Totals:
    flags, calls, usage, cost = sums.flags, sums.calls, sums.usage, sums.cost
    if not flags & (Flag.FAILED | Flag.NO_USAGE):
        flags |= _HAS_USAGE
    if flags & Flag.LISTED and not flags & Flag.PLAN:
        flags |= _HAS_SAVINGS
    return Totals(
        flags=flags,
        calls=calls,
        failed_calls=calls if flags & Flag.FAILED else 0,
        calls_without_usage=calls if flags & Flag.NO_USAGE else 0,
        imported_calls=calls if flags & Flag.IMPORTED else 0,
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
        known_reasoning_tokens=usage.reasoning_tokens,
        unpriced_tokens=usage.total_tokens if flags & Flag.UNPRICED else 0,
        billed_nano=cost.cost_nano if flags & Flag.BILLED else 0,
        estimated_nano=cost.cost_nano if flags & Flag.ESTIMATED else 0,
        plan_nano=cost.list_nano if flags & Flag.PLAN else 0,
        known_list_nano=cost.list_nano,
        known_savings_nano=cost.savings_nano,
        timed_output_tokens=usage.output_tokens if flags & Flag.TIMED else 0,
        timed_ms=sums.duration_ms if flags & Flag.TIMED else 0,
    )
