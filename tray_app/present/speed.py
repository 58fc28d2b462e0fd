"""Models compared on speed."""

from collections.abc import Sequence

from tray_app.domain.days import DayRange, iso
from tray_app.domain.i18n import _
from tray_app.present import axes, formats
from tray_app.present.documents import Document, document, range_fields, rounded, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.table import OTHERS, WARNING, Cell, Column, Plot, Readout, Row, Series, Table
from tray_app.service.features.speed import ModelSpeed

CHARTED_MODELS = 5
NOTABLE_ERROR_PCT = 5


def table(speeds: Sequence[ModelSpeed], money: Money) -> Table:
    titles = (_("Calls"), _("TPS"), _("Trend"), _("TTFT median"), _("TTFT p95"), _("TTFT samples"))
    columns = [Column(_("Model"), False), *map(Column, (*titles, _("Errors"), _("Cost per call")))]
    no_ttft = _("No call had a first-token time. Stream timing measures it for streamed calls.")
    trend = _("The later half of its days against the earlier half; each needs 5 calls.")
    rows = []
    for place, its in enumerate(speeds):
        ttft_hint = "" if its.ttft_samples else no_ttft
        errors = Cell(f"{its.error_pct:.1f}%", its.error_pct)
        cells = [
            Cell(one_line(its.model), its.model, one_line(its.provider)),
            Cell(formats.count(its.calls), its.calls),
            Cell(formats.tps(its.tps), its.tps, hint=_("Samples: {n}").format(n=its.tps_samples)),
            Cell(formats.change(its.trend_pct), its.trend_pct, hint=trend),
            Cell(formats.duration(its.ttft_median_ms), its.ttft_median_ms, hint=ttft_hint),
            Cell(formats.duration(its.ttft_p95_ms), its.ttft_p95_ms, hint=ttft_hint),
            Cell(formats.count(its.ttft_samples), its.ttft_samples),
            errors._replace(tone=WARNING) if its.error_pct >= NOTABLE_ERROR_PCT else errors,
            Cell(money(its.cost_per_call_nano), its.cost_per_call_nano),
        ]
        rows.append(Row(cells, its.model, place if place < CHARTED_MODELS else OTHERS))
    empty = _("No recorded calls in this range. Imported history has no timings.")
    return Table(columns, rows, empty=empty)


def plot(speeds: Sequence[ModelSpeed]) -> Plot | None:
    charted = [(n, its) for n, its in enumerate(speeds[:CHARTED_MODELS]) if its.daily_tps]
    by_day: dict[int, list[str]] = {}
    series = []
    for place, its in charted:
        days, values = zip(*its.daily_tps, strict=True)
        series.append(Series(its.model, place, days, values))
        for day, value in its.daily_tps:
            by_day.setdefault(day, []).append(f"{one_line(its.model)}  {formats.tps(value)}")
    if not series:
        return None
    span = DayRange(min(by_day), max(by_day))
    return Plot(
        series,
        (span.first - 0.5, span.last + 0.5),
        axes.day_ticks(span),
        *axes.value_axis(max(max(one.y) for one in series), formats.compact),
        [Readout(d, [formats.day(d, with_year=True), *by_day[d]], d) for d in sorted(by_day)],
        _("Tokens per second, by day"),
    )


def speed_document(speeds: Sequence[ModelSpeed], days: DayRange) -> Document:
    rows = [
        {
            "model": its.model,
            "provider": its.provider or None,
            "calls": its.calls,
            "failed_calls": its.failed_calls,
            "error_pct": rounded(its.error_pct),
            "tps": rounded(its.tps),
            "tps_samples": its.tps_samples,
            "ttft_ms": {
                "median": rounded(its.ttft_median_ms),
                "p95": rounded(its.ttft_p95_ms),
                "samples": its.ttft_samples,
            },
            "cost_per_call_usd": usd(its.cost_per_call_nano),
            "trend_pct": rounded(its.trend_pct),
            "daily_tps": {iso(day): rounded(value) for day, value in its.daily_tps},
        }
        for its in speeds
    ]
    return document(**range_fields(days), rows=rows)
