"""A session's timeline and context growth."""

from tray_app.domain.entry import Flag
from tray_app.domain.i18n import _
from tray_app.domain.usage import MAIN
from tray_app.present import axes, formats
from tray_app.present.formats import one_line
from tray_app.present.table import OTHERS, Plot, Readout, Series
from tray_app.service.features.sessions.history import SessionDetail

# Pauses are drawn no longer than this, or a session resumed next day would be two thin lines.
LONGEST_DRAWN_PAUSE_S = 20
DRAWN_STEPS = 2000


def timeline(detail: SessionDetail) -> Plot | None:
    steps = [
        (
            c.entry.at,
            c.entry.timing.duration_ms or 0,
            1,
            c.route.model,
            bool(c.entry.flags & Flag.FAILED),
        )
        for c in detail.calls
        if not c.entry.flags & Flag.SUMMED
    ]
    steps += [(run.at, run.duration_ms, 0, run.name, run.failed) for run in detail.tool_runs]
    if not steps:
        return None
    bars: dict[tuple[int, bool], list[tuple[float, float]]] = {}
    readouts, ticks = [], []
    skipped, reached = 0.0, None
    steps.sort(key=lambda step: step[0] - step[1] / 1000)
    for ended_at, duration_ms, lane, name, failed in steps[-DRAWN_STEPS:]:
        width = max(duration_ms / 1000, 0.02)
        began_at = ended_at - width
        skipped += (
            began_at if reached is None else max(0, began_at - reached - LONGEST_DRAWN_PAUSE_S)
        )
        reached = max(reached or 0, ended_at)
        middle = began_at - skipped + width / 2
        bars.setdefault((lane, failed), []).append((middle, width))
        title = f"{formats.clock(began_at)}  {one_line(name)}"
        readouts.append(
            Readout(middle, [title, formats.duration(duration_ms)] + [_("failed")] * failed)
        )
        ticks.append((middle, formats.clock(began_at)))
    end = (reached or 0) - skipped
    series = []
    for (lane, failed), its in bars.items():
        middles, widths = zip(*its, strict=True)
        heights, bases = [0.7] * len(its), [lane + 0.15] * len(its)
        series.append(
            Series("", OTHERS if failed else 1 - lane, middles, heights, bases, widths, failed)
        )
    nearest = {
        min(ticks, key=lambda tick: abs(tick[0] - end * share)) for share in (0.15, 0.5, 0.85)
    }
    lanes = [(0.5, _("Tools")), (1.5, _("Calls"))]
    caption = _("Timeline. Long pauses are shortened; failures are hatched.")
    return Plot(
        series, (-end / 100, end * 1.01), sorted(nearest), 2, lanes, sorted(readouts), caption
    )


def context_growth(detail: SessionDetail) -> Plot | None:
    skipped = Flag.SUMMED | Flag.FAILED | Flag.NO_USAGE
    calls = [
        c.entry for c in detail.calls if c.entry.purpose == MAIN and not c.entry.flags & skipped
    ]
    if not calls:
        return None
    numbers = range(1, len(calls) + 1)
    prompts = [call.usage.prompt_tokens for call in calls]
    line = _("Call {n}: {prompt} prompt tokens, {cached} from the cache")
    readouts = [
        Readout(
            n, [line.format(n=n, prompt=f"{prompt:,}", cached=f"{call.usage.cache_read_tokens:,}")]
        )
        for n, prompt, call in zip(numbers, prompts, calls, strict=True)
    ]
    return Plot(
        [Series("", 0, numbers, prompts)],
        (0.5, len(calls) + 0.5),
        [(n, str(n)) for n in numbers[:: len(calls) // 6 + 1]],
        *axes.value_axis(max(prompts), formats.compact),
        readouts,
        _("Context growth: prompt tokens by call."),
    )
