"""Speed figures, and everything that is counted for a session."""

from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.totals import Totals
from tray_app.domain.tps import TimedCall as TimedCall
from tray_app.domain.tps import tokens_per_second, typical_tps

RECENT_CALLS = 10
CHARTED_CALLS = 40


def recent_tps(calls: Sequence[TimedCall]) -> float | None:
    recent = calls[-RECENT_CALLS:]
    return tokens_per_second(
        output_tokens=sum(call.output_tokens for call in recent),
        duration_ms=sum(call.duration_ms for call in recent),
    )


def span_ms(first_at: float, last_at: float) -> int:
    return max(0, round(1000 * (last_at - first_at)))


class ToolUse(NamedTuple):
    name: str
    runs: int
    errors: int
    duration_ms: int


class Figures(NamedTuple):
    """The counters of one session, or of several together."""

    totals: Totals
    latest_calls: Sequence[TimedCall]
    sorted_ttft_ms: Sequence[int]
    tools: Sequence[ToolUse]
    turns: int
    call_ms: int
    first_at: float | None
    last_at: float | None

    @property
    def has_events(self) -> bool:
        """False for imported history, whose turns and tools are unknown."""
        imported = self.totals.imported_calls
        return bool(self.turns or self.tools) or not imported or self.totals.calls > imported

    @property
    def tps(self) -> float | None:
        return recent_tps(self.latest_calls)

    @property
    def decode_tps(self) -> float | None:
        return typical_tps(call.decode for call in self.latest_calls)

    @property
    def prefill_tps(self) -> float | None:
        return typical_tps(call.prefill for call in self.latest_calls)

    @property
    def ttft_median_ms(self) -> float | None:
        samples = self.sorted_ttft_ms
        lower, upper = (len(samples) - 1) // 2, len(samples) // 2
        return (samples[lower] + samples[upper]) / 2 if samples else None

    @property
    def ttft_mean_ms(self) -> float | None:
        samples = self.sorted_ttft_ms
        return sum(samples) / len(samples) if samples else None

    @property
    def tool_ms(self) -> int:
        return sum(tool.duration_ms for tool in self.tools)

    @property
    def tool_share_pct(self) -> float | None:
        measured_ms = self.tool_ms + self.call_ms
        return 100 * self.tool_ms / measured_ms if measured_ms else None

    @property
    def duration_ms(self) -> int | None:
        if self.first_at is None or self.last_at is None:
            return None
        return span_ms(self.first_at, self.last_at)
