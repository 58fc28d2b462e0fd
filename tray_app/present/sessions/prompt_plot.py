"""What each call's prompt held, with the turns, cache misses and compressions."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from operator import add, attrgetter
from typing import NamedTuple

from tray_app.domain.explain.cause import PromptBar
from tray_app.domain.i18n import N_, _
from tray_app.present import axes, formats
from tray_app.present.formats import Money
from tray_app.present.sessions.turns import turn_name
from tray_app.present.table import ERROR, OTHERS, QUIET, Plot, Readout, Series
from tray_app.present.tokens import CATEGORIES

# More bars than this would be thinner than a pixel or two.
MOST_BARS = 400
MOST_SPACED_BARS = 130
SPACED_WIDTH = 0.86
FEWEST_SLOTS = 12


class _Group(NamedTuple):
    field: str
    name: str
    colour: int


COLOURS = tuple(
    CATEGORIES[category].colour
    for category in ("system_prompt", "tool_schemas.builtin", "history.user", "tool_results")
)
_GROUPS = (
    _Group("system_tokens", N_("System and skills"), 0),
    _Group("schema_tokens", N_("Tool schemas"), 1),
    _Group("conversation_tokens", N_("Conversation"), 2),
    _Group("result_tokens", N_("Tool results"), 3),
    _Group("unattributed_tokens", N_("Unattributed"), OTHERS),
)
_counts = attrgetter(*(group.field for group in _GROUPS))


class TurnSpan(NamedTuple):
    number: int
    name: str
    left: float
    right: float


class Mark(NamedTuple):
    x: float
    y: float
    label: str
    tone: str
    is_diamond: bool = False


class PromptPlot(NamedTuple):
    plot: Plot
    """Call n lies between n - 1 and n. A read-out's key is its turn."""
    turns: Sequence[TurnSpan]
    marks: Sequence[Mark]
    first_misses: Mapping[int, int]
    """By turn, the place of the read-out at which its cache first missed."""


class _Bar(NamedTuple):
    """A run of calls, drawn as its largest prompt."""

    left: int
    calls: Sequence[PromptBar]
    largest: PromptBar

    @property
    def middle(self) -> float:
        return self.left + len(self.calls) / 2


def prompt_plot(prompts: Sequence[PromptBar], money: Money) -> PromptPlot | None:
    if not prompts:
        return None
    calls_a_bar = math.ceil(len(prompts) / MOST_BARS)
    runs = {
        left: prompts[left : left + calls_a_bar] for left in range(0, len(prompts), calls_a_bar)
    }
    bars = [_Bar(left=left, calls=run, largest=max(run, key=_size)) for left, run in runs.items()]
    y_axis = axes.value_axis(max(_size(bar.largest) for bar in bars), formats.compact)
    caption = _("A bar is the largest of {n} calls.").format(n=calls_a_bar)
    plot = Plot(
        series=_series(bars),
        x_range=(0, max(len(prompts), FEWEST_SLOTS)),
        x_ticks=(),
        y_top=y_axis.top,
        y_ticks=y_axis.ticks,
        readouts=[_readout(bar, money) for bar in bars],
        caption=caption if calls_a_bar > 1 else "",
    )
    first_misses: dict[int, int] = {}
    for place, call in enumerate(prompts):
        if call.cache_miss:
            first_misses.setdefault(call.turn, place // calls_a_bar)
    return PromptPlot(
        plot=plot,
        turns=_spans(prompts),
        marks=[mark for bar in bars for mark in _marks(bar)],
        first_misses=first_misses,
    )


def _size(prompt: PromptBar) -> int:
    return sum(_counts(prompt))


def _series(bars: Sequence[_Bar]) -> list[Series]:
    middles = [bar.middle for bar in bars]
    filled = SPACED_WIDTH if len(bars) <= MOST_SPACED_BARS else 1
    widths = [len(bar.calls) * filled for bar in bars]
    series, base = [], [0] * len(bars)
    for group in _GROUPS:
        heights = [getattr(bar.largest, group.field) for bar in bars]
        if any(heights):
            series.append(
                Series(
                    name=_(group.name),
                    colour=group.colour,
                    x=middles,
                    y=heights,
                    base=base,
                    widths=widths,
                )
            )
            base = list(map(add, base, heights))
    return series


def _spans(prompts: Sequence[PromptBar]) -> list[TurnSpan]:
    spans, left = [], 0
    for number, calls in groupby(prompts, key=attrgetter("turn")):
        right = left + len(list(calls))
        spans.append(TurnSpan(number=number, name=turn_name(number), left=left, right=right))
        left = right
    return spans


def _marks(bar: _Bar) -> list[Mark]:
    top, marks = _size(bar.largest), []
    if any(call.is_compressed for call in bar.calls):
        marks.append(Mark(x=bar.middle, y=top, label=_("compressed"), tone=QUIET, is_diamond=True))
    # The call after a compression cannot hit the cache, and its own mark says so.
    if any(call.cache_miss and not call.is_compressed for call in bar.calls):
        marks.append(Mark(x=bar.middle, y=top, label=_("cache miss"), tone=ERROR))
    return marks


def _readout(bar: _Bar, money: Money) -> Readout:
    call = bar.largest
    title = _("Call {n}: {tokens} prompt tokens").format(
        n=formats.count(bar.left + bar.calls.index(call) + 1), tokens=formats.count(_size(call))
    )
    lines = [title, f"{turn_name(call.turn)} · {formats.clock(call.at)} · {money(call.cost_nano)}"]
    lines += [
        f"{_(group.name)}  {formats.compact(tokens)}"
        for group, tokens in zip(_GROUPS, _counts(call), strict=True)
        if tokens
    ]
    lines += [mark.label for mark in _marks(bar)]
    return Readout(x=bar.middle, lines=lines, key=call.turn)
