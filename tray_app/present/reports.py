"""The ledger: cards, a stacked chart and a table."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from tray_app.domain.days import DayRange
from tray_app.domain.i18n import _
from tray_app.domain.totals import Totals
from tray_app.present import axes, formats, wording
from tray_app.present.formats import Money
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
    figure,
)
from tray_app.service.features.reports import Chart, Report


def cards(total: Totals, money: Money) -> list[Figure]:
    hint = wording.cost_hint(total, money)
    saved, hit = total.savings_nano, formats.percent(total.cache_hit_pct)
    return [
        Figure(_("Spent"), wording.short_cost(total, money), hint.partition("\n")[0], hint),
        figure(
            _("On plans, at list price"),
            money(total.plan_list_nano),
            _("No list price is known for the models used on plans."),
            note=_("not charged per token"),
        ),
        figure(
            _("Cache saved"),
            money(saved),
            _("Savings need a metered route with known rates."),
            note=_("{share} hit").format(share=hit) if total.prompt_tokens else "",
        )._replace(tone=ERROR if saved and saved < 0 else ""),
    ]


def totals_columns() -> list[Column]:
    titles = (_("Calls"), _("Prompt"), _("Output"), _("Cache hit"), _("Saved"), _("Cost"))
    return [*map(Column, titles), Column("", False, is_badge=True)]


def totals_cells(totals: Totals, money: Money) -> list[Cell]:
    split = _("{input} input, {read} cache read, {write} cache write").format(
        input=formats.count(totals.input_tokens),
        read=formats.count(totals.cache_read_tokens),
        write=formats.count(totals.cache_write_tokens),
    )
    calls_hint = _("{failed} failed, {imported} imported").format(
        failed=formats.count(totals.failed_calls), imported=formats.count(totals.imported_calls)
    )
    prompt, output = (
        wording.tokens(totals, n) for n in (totals.prompt_tokens, totals.output_tokens)
    )
    saved, no_usage = totals.savings_nano, _("No call has reported its usage.")
    no_savings = _("Savings need a metered route with known rates.") if saved is None else ""
    return [
        Cell(formats.count(totals.calls), totals.calls, hint=calls_hint),
        Cell(formats.compact(prompt), prompt, hint=no_usage if prompt is None else split),
        Cell(formats.compact(output), output, hint=formats.count(output) if output else no_usage),
        Cell(formats.percent(totals.cache_hit_pct), totals.cache_hit_pct, hint=split),
        Cell(money(saved), saved, hint=no_savings, tone=ERROR if saved and saved < 0 else ""),
        cost_cell(totals, money),
        wording.cost_badge(totals),
    ]


def cost_cell(totals: Totals, money: Money) -> Cell:
    hint = wording.cost_hint(totals, money)
    return Cell(wording.short_cost(totals, money), totals.cost_nano, hint=hint)


def table(report: Report, money: Money, charted: Sequence[str] | None = None) -> Table:
    rows = []
    names = {row.key: wording.key_name(report.by, row.key, report.job_names) for row in report.rows}
    uses = Counter(names.values())
    for key, detail, totals in report.rows:
        name = names[key]
        # A path tells namesakes apart, and shows what a filtered export is about to give away.
        shows_path = report.by == "project" and (report.is_filtered or uses[name] > 1)
        note = wording.key_note(report.by, key if shows_path else detail)
        first = Cell(name, name.lower(), note, formats.one_line(key))
        colour = charted.index(key) if charted and key in charted else OTHERS if charted else None
        rows.append(Row([first, *totals_cells(totals, money)], key, colour))
    title = _("Filtered total") if report.is_filtered else _("Total")
    total = Row([Cell(title), *totals_cells(report.total, money)[:-1], Cell("")])
    notes = [_("The costliest sessions are listed; the total covers all.")] * report.is_partial
    columns = [Column(_(wording.DIMENSIONS[report.by]), False), *totals_columns()]
    empty = _("No row matches the filter.") if report.is_filtered else _("No calls in this range.")
    return Table(columns, rows, total, notes, empty)


def notes(total: Totals, money: Money) -> list[str]:
    """What the cost column leaves out, for the terminal, which has no hover."""
    lines = [_("Cost: {amount}").format(amount=wording.cost(total, money))]
    lines += [f"  {line}" for line in wording.cost_hint(total, money).splitlines()]
    if total.imported_calls:
        text = _("Calls imported from Hermes' own records, whose days are approximate: {n}")
        lines.append(text.format(n=formats.count(total.imported_calls)))
    return lines


def plot(report: Report, chart: Chart, money: Money) -> Plot:
    """Cash, or tokens where nothing was paid for."""
    in_cash = bool(report.total.cost_nano)
    heights: defaultdict[tuple[str | None, bool], defaultdict[int, int]]
    heights = defaultdict(lambda: defaultdict(int))
    for bar in chart.bars:
        value = bar.cost_nano if in_cash else bar.tokens
        heights[bar.key, bar.imported][bar.slot] += value
        if bar.key is not None:
            heights[None, bar.imported][bar.slot] -= value
    scale = money.amount if in_cash else float
    text = money if in_cash else lambda n: _("{n} tokens").format(n=formats.compact(n))
    names: dict[str | None, str] = {
        key: wording.key_name(report.by, key, report.job_names) for key in chart.keys
    }
    names[None] = _("Others") if chart.keys else ""
    stacked: defaultdict[int, int] = defaultdict(int)
    parts: defaultdict[int, defaultdict[str, int]] = defaultdict(lambda: defaultdict(int))
    series = []
    for place, (key, name) in enumerate(names.items()):
        for imported in (True, False):
            values = {slot: value for slot, value in heights[key, imported].items() if value > 0}
            base = [scale(stacked[slot]) for slot in values]
            for slot, value in values.items():
                stacked[slot] += value
                parts[slot][name] += value
            colour = OTHERS if key is None and chart.keys else place
            y = list(map(scale, values.values()))
            series += [Series(name, colour, list(values), y, base, (), imported)] * bool(values)
    top = scale(max(stacked.values(), default=0))
    # A few days leave room for those to come, where two bars would otherwise fill the chart.
    first, last = chart.days
    slots = (
        DayRange(0, 23)
        if chart.is_hourly
        else DayRange(first, min(DayRange().last, max(last, first + 6)))
    )
    readouts = []
    for slot in sorted(stacked):
        title = f"{slot:02}:00" if chart.is_hourly else formats.day(slot, with_year=True)
        lines = [f"{name}  {text(value)}" for name, value in parts[slot].items() if name]
        key_day = chart.days.first if chart.is_hourly else slot
        readouts.append(Readout(slot, [f"{title}  {text(stacked[slot])}", *lines], key_day))
    captions = [_("Tokens: nothing was paid for in this range")] * (not in_cash)
    if any(one.is_hatched for one in series):
        captions.append(_("Hatched: imported from Hermes' own records"))
    hours = [(float(hour), f"{hour:02}:00") for hour in range(0, 24, 3)]
    return Plot(
        series,
        (slots.first - 0.7, slots.last + 0.7),
        hours if chart.is_hourly else axes.day_ticks(slots),
        *(axes.money_axis(top, money) if in_cash else axes.value_axis(top, formats.compact)),
        readouts,
        " · ".join(captions),
    )
