"""What a statement says, as plain text. Nothing else reaches the HTML or the PDF."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta, timezone
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.totals import Totals
from tray_app.present import axes, formats, wording
from tray_app.present.formats import UNKNOWN, Money, one_line
from tray_app.present.statement.names import public_name, told_apart, without_paths
from tray_app.present.statement.rounding import amounts, percents
from tray_app.present.table import Cell, Column, Figure, Row, Table
from tray_app.service.features.reports import LONGEST_EMPTY_CHART_DAYS, Report
from tray_app.service.features.statement import Statement


class DayChart(NamedTuple):
    title: str
    days: DayRange
    heights: Mapping[int, float]
    axis: axes.Axis


class Content(NamedTuple):
    title: str
    period: str
    details: Sequence[str]
    """The time zone and the filters."""
    figures: Sequence[Figure]
    chart: DayChart | None
    tables: Mapping[str, Table]
    """By heading."""
    footer: str


def content(statement: Statement, money: Money) -> Content:
    report, period = statement.breakdown, statement.period
    ends = dict.fromkeys(formats.day(day, with_year=True) for day in period)
    zones = (str(timezone(timedelta(seconds=offset))) for offset in statement.utc_offsets_s)
    tables = {_("Breakdown"): _breakdown(report, money)}
    if report.rows:
        tables[_("Basis of the costs")] = _cost_kinds(report, money)
    made_on = formats.day(statement.made_on, with_year=True)
    return Content(
        title=_("Statement of AI use"),
        period=" – ".join(ends),
        details=[_("Time zone: {zone}").format(zone=" / ".join(zones)), _filters(statement)],
        figures=_figures(report.total, money),
        chart=_chart(statement, money) if report.total.total_tokens else None,
        tables=tables,
        footer=_("Made with Hermes Tray on {day}. This is not an invoice.").format(day=made_on),
    )


def _filters(statement: Statement) -> str:
    parts = []
    for by, keys in statement.breakdown.only.items():
        names = told_apart(public_name(by, key, statement.job_names) for key in dict.fromkeys(keys))
        parts.append(f"{_(wording.DIMENSIONS[by])} = {_(', ').join(names)}")
    return _("Filters: {filters}").format(filters=" · ".join(parts)) if parts else _("No filters")


def _figures(total: Totals, money: Money) -> list[Figure]:
    is_incomplete = _is_incomplete(total)
    hit = formats.percent(total.cache_hit_pct)
    return [
        Figure(
            label=_("Total, at least") if is_incomplete else _("Total"),
            text=amounts([total.cost_nano], money)[0],
            note=money.code if total.cost_nano is not None else _("The cost is unknown."),
        ),
        Figure(label=_("Calls"), text=formats.count(total.calls)),
        Figure(
            label=_("Tokens"),
            text=formats.compact(wording.tokens(total, total.total_tokens)),
            note=_("{share} cache hit").format(share=hit) if total.cache_read_tokens else "",
        ),
    ]


def _is_incomplete(totals: Totals) -> bool:
    return totals.cost_nano is not None and bool(totals.is_lower_bound or totals.unpriced_tokens)


def _chart(statement: Statement, money: Money) -> DayChart:
    days, by_day = statement.period, statement.by_day
    if days.last - days.first > LONGEST_EMPTY_CHART_DAYS:
        days = DayRange(first=min(by_day), last=max(by_day))
    if statement.breakdown.total.cost_nano:
        title = _("Cost by day")
        heights = {day: money.amount(totals.cost_nano or 0) for day, totals in by_day.items()}
        axis = axes.money_axis(max(heights.values()), money)
    else:
        title = _("Tokens by day")
        heights = {day: totals.total_tokens for day, totals in by_day.items()}
        axis = axes.value_axis(max(heights.values()), formats.compact)
    return DayChart(title=title, days=days, heights=heights, axis=axis)


def _breakdown(report: Report, money: Money) -> Table:
    def row(name: str, totals: Totals, share: str, cost: str) -> Row:
        texts = (
            formats.count(totals.calls),
            formats.count(wording.tokens(totals, totals.total_tokens)),
            share,
            f"≥ {cost}" if _is_incomplete(totals) and not cost.startswith("<") else cost,
        )
        return Row([Cell(name), Cell(_kind_word(totals)), *map(Cell, texts)])

    names = told_apart(_row_name(report, one.key) for one in report.rows)
    parts = [one.totals for one in report.rows]
    costs = [totals.cost_nano for totals in parts]
    whole = report.total
    (total_cost,), (total_share,) = amounts([whole.cost_nano], money), percents([whole.cost_nano])
    return Table(
        columns=[
            Column(_(wording.DIMENSIONS[report.by]), is_numeric=False),
            Column(_("Basis"), is_numeric=False),
            *map(Column, (_("Calls"), _("Tokens"), _("Share of cost"), _("Cost"))),
        ],
        rows=list(map(row, names, parts, percents(costs), amounts(costs, money))),
        total=row(_("Total"), whole, total_share, total_cost),
        empty=_("No calls in this range."),
    )


def _row_name(report: Report, key: str) -> str:
    if title := (report.titles or {}).get(key):
        return without_paths(one_line(title))
    return public_name(report.by, key, report.job_names)


def _kind_word(totals: Totals) -> str:
    # The ledger's badge would tell the reader to set a price.
    is_unpriced = totals.unpriced_tokens and totals.cost_nano is None
    return _("unpriced") if is_unpriced else wording.cost_badge(totals).text


def _cost_kinds(report: Report, money: Money) -> Table:
    total = report.total
    billed, estimated, nothing = amounts([total.billed_nano, total.estimated_nano, 0], money)
    plan = _("Covered by a subscription, and not charged per token.")
    if total.plan_nano:
        plan += " " + _("Worth {amount} at list price.").format(amount=money(total.plan_nano))
    unpriced = _("No price is known for {n} tokens. Their cost is not in the total.").format(
        n=formats.count(total.unpriced_tokens)
    )
    kinds = {
        Flag.BILLED: (_("billed"), _("The charge that the provider reported."), billed),
        Flag.ESTIMATED: (_("estimated"), _("Tokens used, times the model's rates."), estimated),
        Flag.PLAN: (_("plan"), plan, nothing),
        Flag.LOCAL: (_("local"), _("Run on own hardware, and not charged per token."), nothing),
        Flag.UNPRICED: (_("unpriced"), unpriced, UNKNOWN),
    }
    return Table(
        columns=[
            Column(_("Basis"), is_numeric=False),
            Column(_("Meaning"), is_numeric=False),
            Column(_("Cost")),
        ],
        rows=[Row(list(map(Cell, texts))) for flag, texts in kinds.items() if total.flags & flag],
        notes=list(_notes(report, money)),
    )


def _notes(report: Report, money: Money) -> Iterator[str]:
    total = report.total
    if _is_incomplete(total):
        yield _("≥ means at least: the true cost may be higher.")
    if total.calls_without_usage:
        text = _("Calls that reported no usage, and whose cost is not in the total: {n}")
        yield text.format(n=formats.count(total.calls_without_usage))
    if total.flags & Flag.AT_LEAST:
        yield _("Hermes did not report all of the tokens")
    if total.flags & Flag.APPROXIMATE:
        yield _("Approximate costs are priced from totals or at a borrowed rate.")
    if total.imported_calls:
        text = _("Calls imported from Hermes' own records, whose days are approximate: {n}")
        yield text.format(n=formats.count(total.imported_calls))
    if report.is_stale:
        yield _("The latest calls may be missing: not all records could be read.")
    if money.code != "USD":
        rate = formats.decimal(money.amount(NANO_PER_USD), up_to=6)
        yield _("Converted at {rate} {code} to the US dollar.").format(rate=rate, code=money.code)
    if total.cost_nano:
        yield _("Rows are rounded so that they add up to the total.")
