"""The ledger by a dimension, as a table and as a chart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.totals import Totals
from tray_app.ledger.read import reports
from tray_app.ledger.read.reports import Bar, ReportRow
from tray_app.service.collector.backlog import stale_profiles
from tray_app.service.workspace import Workspace

CHARTED_KEYS = 5
LISTED_SESSIONS = 300
LONGEST_EMPTY_CHART_DAYS = 400


class Report(NamedTuple):
    by: str
    days: DayRange
    total: Totals
    rows: Sequence[ReportRow]
    job_names: Mapping[str, str]
    is_stale: bool
    is_partial: bool
    """Only the costliest sessions are listed. The total is still whole."""


class Chart(NamedTuple):
    days: DayRange
    is_hourly: bool
    keys: Sequence[str]
    bars: Sequence[Bar]
    """The keys' bars, and those of the whole."""


def report(workspace: Workspace, by: str, days: DayRange) -> Report:
    return _report(workspace, by, days, None)


def report_with_chart(workspace: Workspace, by: str, days: DayRange) -> tuple[Report, Chart]:
    with workspace.ledger.reading() as db:
        top = reports.costliest_sessions(db, days, LISTED_SESSIONS) if by == "session" else None
        table = _report(workspace, by, days, top)
        keys = [] if by == "day" else [row.key for row in table.rows[:CHARTED_KEYS]]
        if days.first == days.last:
            bars = reports.hourly_bars(db, None, days.first)
            bars += reports.hourly_bars(db, by, days.first) if keys else []
        else:
            bars = reports.daily_bars(db, None, days)
            bars += reports.daily_bars(db, by, days, top and top[:CHARTED_KEYS]) if keys else []
        recorded = reports.recorded_days(db) or DayRange(workspace.today, workspace.today)
    shown = DayRange(
        recorded.first if days.first == DayRange().first else days.first,
        max(recorded.last, workspace.today) if days.last == DayRange().last else days.last,
    )
    if shown.last - shown.first > LONGEST_EMPTY_CHART_DAYS:
        first = max(shown.first, min(recorded.first, shown.last))
        shown = DayRange(first, max(first, min(shown.last, max(recorded.last, workspace.today))))
    charted = [bar for bar in bars if bar.key is None or bar.key in keys]
    return table, Chart(shown, days.first == days.last, keys, charted)


def _report(workspace: Workspace, by: str, days: DayRange, keys: Sequence[int] | None) -> Report:
    with workspace.ledger.reading() as db:
        rows, total = reports.grouped(db, by, days, keys), reports.total(db, days)
    if by == "day":
        rows.sort()
    else:
        rows.sort(key=lambda row: (-(row.totals.cost_nano or 0), -row.totals.total_tokens, row.key))
    is_partial = keys is not None and len(keys) == LISTED_SESSIONS
    job_names = workspace.job_names() if by == "job" else {}
    return Report(by, days, total, rows, job_names, bool(stale_profiles(workspace)), is_partial)
