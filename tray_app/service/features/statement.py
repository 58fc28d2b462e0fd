"""The figures of a statement. All come from the calls within its scope, and from no others."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.scope import Scope
from tray_app.domain.totals import Totals
from tray_app.domain.zone import Zone
from tray_app.service.features.reports import Report, report, with_titles
from tray_app.service.workspace import Workspace


class Statement(NamedTuple):
    period: DayRange
    """Without an open end."""
    utc_offsets_s: Sequence[int]
    """Those in force during the period."""
    breakdown: Report
    by_day: Mapping[int, Totals]
    job_names: Mapping[str, str]
    made_on: int


def statement(workspace: Workspace, by: str, scope: Scope, *, has_titles: bool) -> Statement:
    with workspace.ledger.reading():
        breakdown, daily = report(workspace, by, scope), report(workspace, "day", scope)
    by_day = {date.fromisoformat(row.key).toordinal(): row.totals for row in daily.rows}
    period = _closed(scope.days, [*by_day, workspace.today])
    return Statement(
        period=period,
        utc_offsets_s=_offsets_during(period, workspace.ledger.zone),
        breakdown=with_titles(workspace, breakdown) if has_titles else breakdown,
        by_day=by_day,
        job_names=workspace.job_names(),
        made_on=workspace.today,
    )


def check_destination(path: Path, suffixes: Sequence[str]) -> None:
    """A slip of the hand must neither make folders nor replace a file of another kind."""
    if path.is_dir():
        problem = _("{path} is a folder; give a file's name.")
    elif path.suffix.lower() not in suffixes:
        problem = _("{path}: the file's name must end in {endings}.")
    elif not path.parent.is_dir():
        problem = _("{path}: there is no such folder.")
    else:
        return
    raise WrongInputError(problem.format(path=path, endings=" / ".join(suffixes)))


def _closed(asked: DayRange, known_days: Sequence[int]) -> DayRange:
    all_time = DayRange()
    first = min(*known_days, asked.last) if asked.first == all_time.first else asked.first
    last = max(*known_days, first) if asked.last == all_time.last else asked.last
    return DayRange(first=first, last=last)


def _offsets_during(days: DayRange, zone: Zone) -> list[int]:
    first = bisect_right(zone.changes_at, zone.start_of(days.first))
    last = bisect_right(zone.changes_at, zone.start_of(days.last + 1) - 1)
    return list(dict.fromkeys(zone.offsets_s[first : last + 1]))
