"""Session history, and one session's calls, tools and subagents."""

from collections.abc import Mapping, Sequence

from tray_app.domain.entry import Entry, Flag
from tray_app.domain.i18n import N_, _, ngettext
from tray_app.domain.totals import Totals
from tray_app.domain.usage import MAIN
from tray_app.ledger.read.session_list import ListedSession
from tray_app.present import axes, formats, wording
from tray_app.present.formats import Money, one_line
from tray_app.present.meter import figures
from tray_app.present.pages.ledger import cost_cell
from tray_app.present.table import (
    ERROR,
    OTHERS,
    Cell,
    Column,
    Figure,
    Plot,
    Readout,
    Row,
    Series,
    Table,
)
from tray_app.service.sessions import Call, SessionDetail

# Pauses are drawn no longer than this, or a session resumed next day would be two thin lines.
LONGEST_DRAWN_PAUSE_S = 20
LISTED_STEPS = 2000
CLEAR_QUESTION = N_(
    "Remove the detail of all finished sessions? Day totals and live counters stay. "
    "This cannot be undone."
)


def cleared_text(sessions: int) -> str:
    text = ngettext("{n} session was cleared.", "{n} sessions were cleared.", sessions)
    return text.format(n=formats.count(sessions))


def history_table(
    sessions: Sequence[ListedSession], job_names: Mapping[str, str], money: Money, today: int
) -> Table:
    columns = [
        Column(_("Session"), False, sort_key="source"),
        Column(_("Last active"), False, sort_key="time"),
        Column(_("Model"), False),
        Column(_("Calls"), sort_key="calls"),
        Column(_("Tokens"), sort_key="tokens"),
        Column(_("Cache hit"), sort_key="cache_hit"),
        Column(_("Session Avg TPS"), sort_key="tps"),
        Column(_("Cost"), sort_key="cost"),
        Column("", False, is_badge=True),
    ]
    rows = []
    for session, model, totals in sessions:
        imported = totals.calls == totals.imported_calls
        speed_hint = _("Hermes' own records hold only totals.") if imported else ""
        cells = [
            Cell(wording.session_name(session, job_names), hint=one_line(session.session_id)),
            Cell(formats.moment(session.last_at, today)),
            Cell(one_line(model)),
            Cell(formats.count(totals.calls)),
            Cell(formats.compact(wording.tokens(totals, totals.total_tokens))),
            Cell(formats.percent(totals.cache_hit_pct)),
            Cell(formats.tps(totals.average_tps), hint=speed_hint),
            cost_cell(totals, money),
            Cell(_("imported")) if imported else wording.basis(totals),
        ]
        rows.append(Row(cells, session))
    return Table(columns, rows, empty=_("No session matches."))


def cards(detail: SessionDetail, money: Money) -> list[Figure]:
    its = detail.view.figures
    head = figures.headline(its, money)
    rolled_up = _("{cost} with subagents").format(cost=wording.short_cost(detail.rolled_up, money))
    return [
        head.cost._replace(note=rolled_up if detail.subagents else wording.basis(its.totals).text),
        head.average_tps._replace(note=f"{head.ttft.label} {head.ttft.text}"),
        head.tokens._replace(note=f"{head.cache_hit.label} {head.cache_hit.text}"),
        head.calls._replace(note=formats.duration(its.duration_ms)),
    ]


def steps_table(detail: SessionDetail, money: Money) -> Table:
    """Calls and tools in the order in which they ended."""
    columns = [Column(_("Time"), False), Column(_("Step"), False)]
    columns += map(Column, (_("Took"), _("TTFT"), _("Prompt"), _("Output"), _("Cost")))
    rows = [(call.entry.at, _call_cells(call, money)) for call in detail.calls[-LISTED_STEPS:]]
    for run in detail.tool_runs[-LISTED_STEPS:]:
        outcome = _("tool, failed") if run.failed else _("tool")
        name = Cell(one_line(run.name), run.name, outcome, tone=ERROR if run.failed else "")
        took = Cell(formats.duration(run.duration_ms), run.duration_ms)
        rows.append((run.at, [name, took, *[Cell("")] * 5]))
    rows.sort(key=lambda row: row[0])
    is_cut = len(detail.calls) + len(detail.tool_runs) > LISTED_STEPS
    return Table(
        [*columns, Column("", False, is_badge=True)],
        [Row([Cell(formats.clock(at), at), *cells]) for at, cells in rows[-LISTED_STEPS:]],
        notes=[_("The latest {n} steps are listed.").format(n=f"{LISTED_STEPS:,}")] * is_cut,
        empty=_("No call has finished yet."),
    )


def _call_cells(call: Call, money: Money) -> list[Cell]:
    entry, totals = call.entry, entry_totals(call.entry)
    notes = [wording.purpose_name(entry.purpose)] * (entry.purpose != MAIN)
    if entry.flags & Flag.SUMMED:
        notes.append(_("imported") if entry.flags & Flag.IMPORTED else _("cleared"))
        notes.append(f"{entry.calls:,}×")
    if totals.failed_calls:
        notes.append(f"HTTP {entry.http_status}" if entry.http_status else _("failed"))
    tone = ERROR if totals.failed_calls else ""
    cost = cost_cell(totals, money)
    if call.quote:
        lines = (cost.hint, call.quote.rates and wording.rates(call.quote))
        cost = cost._replace(
            hint="\n".join([*filter(None, lines), wording.rate_source(call.quote)])
        )
    counts = [wording.tokens(totals, n) for n in (totals.prompt_tokens, totals.output_tokens)]
    return [
        Cell(one_line(call.route.model), call.route.model, " · ".join(notes), tone=tone),
        Cell(formats.duration(entry.duration_ms), entry.duration_ms),
        Cell(formats.duration(entry.ttft_ms), entry.ttft_ms),
        *(Cell(formats.count(number), number) for number in counts),
        cost,
        wording.basis(totals),
    ]


def entry_totals(entry: Entry) -> Totals:
    return Totals.of([(entry.flags & Flag.IN_TOTALS, *entry[6:15], entry.duration_ms or 0)])


def subagents_table(detail: SessionDetail, money: Money, today: int) -> Table:
    columns = [Column(_("Subagent"), False), Column(_("Started"), False)]
    columns += map(Column, (_("Calls"), _("Tokens"), _("Own cost"), _("With its subagents")))
    rows = [
        Row(
            [
                Cell("    " * depth + "↳ " + one_line(model), place, one_line(session.session_id)),
                Cell(formats.moment(session.first_at, today), session.first_at),
                Cell(formats.count(own.calls), own.calls),
                Cell(formats.compact(wording.tokens(own, own.total_tokens)), own.total_tokens),
                cost_cell(own, money),
                cost_cell(rolled_up, money),
            ],
            session,
        )
        for place, ((session, model, own), depth, rolled_up) in enumerate(detail.subagents)
    ]
    return Table(columns, rows, empty=_("This session started no subagent."))


def figures_table(detail: SessionDetail) -> Table:
    rows = [
        Row([Cell(one.label, place), Cell(one.text, place, hint=one.hint)])
        for place, one in enumerate(figures.details(detail.view.figures, detail.view))
    ]
    notes = [*figures.pricing_lines(detail.view), "* " + _(wording.AGENT_STEPS_NOTE)]
    return Table([Column(_("Figure"), False), Column(_("Value"))], rows, notes=notes)


def timeline(detail: SessionDetail) -> Plot | None:
    steps = [
        (c.entry.at, c.entry.duration_ms or 0, 1, c.route.model, bool(c.entry.flags & Flag.FAILED))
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
    for ended_at, duration_ms, lane, name, failed in steps[-LISTED_STEPS:]:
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
        Readout(n, [line.format(n=n, prompt=f"{prompt:,}", cached=f"{call.cache_read_tokens:,}")])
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
