"""What Hermes' running totals hold beyond the calls that the bridge recorded."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from tray_app.domain.usage import Counts

NOTHING = Counts()
Account = tuple[str, int]
"""A purpose and a route, within one session."""


class Mark(NamedTuple):
    """The most that one of Hermes' running totals has ever read, and when it last grew."""

    purpose: str
    route: int
    itemised: bool
    """False for the session's own total, which includes its itemised main calls."""
    counts: Counts
    first_at: float
    last_at: float


def raised(marks: Sequence[Mark], readings: Sequence[Mark], now: float) -> list[Mark]:
    """Marks after a reading. A mark that grew spans only the time in which it grew."""
    # Hermes can change the route on a session's own total, so the route is no part of its key.
    result = {(m.purpose, m.route if m.itemised else None): m for m in marks}
    for new in readings:
        key = (new.purpose, new.route if new.itemised else None)
        old = result.get(key)
        if old is None:
            result[key] = new
        elif any(new.counts.beyond(old.counts)):
            counts = old.counts.at_least(new.counts)
            last_at = new.last_at if new.last_at > old.last_at else max(now, old.last_at)
            result[key] = old._replace(counts=counts, first_at=old.last_at, last_at=last_at)
    return list(result.values())


def accounts_of(marks: Sequence[Mark]) -> dict[Account, Mark]:
    """Hermes' exact totals: the itemised marks, and what the session's own holds beyond them."""
    accounts = {(mark.purpose, mark.route): mark for mark in marks if mark.itemised}
    for whole in marks:
        if whole.itemised:
            continue
        rest = whole.counts
        for mark in marks:
            if mark.itemised and mark.purpose == whole.purpose:
                rest = rest.beyond(mark.counts)
        if any(rest):
            same = accounts.get((whole.purpose, whole.route))
            counts = rest.plus(same.counts) if same else rest
            accounts[whole.purpose, whole.route] = whole._replace(counts=counts)
    return accounts


def remainders(
    totals: Mapping[Account, Counts], booked: Mapping[Account, Counts]
) -> dict[Account, Counts]:
    """Each total less the recorded calls that Hermes booked there.

    Hermes books some calls under another route than the hooks name: before 0.19 everything goes
    under the session's first model. What a route cannot cover comes off the purpose's others.
    """
    left = {account: c.beyond(booked.get(account, NOTHING)) for account, c in totals.items()}
    for (purpose, route), counts in sorted(booked.items()):
        uncovered = counts.beyond(totals.get((purpose, route), NOTHING))
        for account in sorted(left):
            if account[0] == purpose and any(uncovered):
                had = left[account]
                left[account], uncovered = had.beyond(uncovered), uncovered.beyond(had)
    return left


def spread(counts: Counts, times: Sequence[float]) -> list[tuple[float, Counts]]:
    """Share counts over the quarter hours that `times` (sorted) fall in, exactly.

    A quarter of an hour lies within one day and one peak period in every time zone.
    """
    calls = max(1, counts[0])
    if len(times) > calls:
        times = [times[(n + 1) * len(times) // calls - 1] for n in range(calls)]
    pieces, given, passed = [], NOTHING, 0
    for _quarter, group in groupby(times, lambda at: int(at // 900)):
        members = list(group)
        passed += len(members)
        due = Counts(*(count * passed // len(times) for count in counts))
        pieces.append((members[-1], due.beyond(given)))
        given = due
    return pieces
