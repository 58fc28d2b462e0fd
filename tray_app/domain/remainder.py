"""What Hermes' running totals hold beyond the calls that the bridge recorded."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from typing import NamedTuple

from tray_app.domain.usage import MAIN, VOICE, Counts

NOTHING = Counts()
# Hermes' total for a session holds these. Its other tasks stand beside that total.
IN_SESSION_TOTAL = (MAIN, VOICE)

# Hermes stamps an answer's message a little after it books the call.
MESSAGE_LAG_S = 120


class Account(NamedTuple):
    """Within one session."""

    purpose: str
    route: int


def total_of(parts: Iterable[Counts]) -> Counts:
    return reduce(Counts.plus, parts, NOTHING)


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
    itemised = [mark for mark in marks if mark.itemised]
    accounts = {Account(mark.purpose, mark.route): mark for mark in itemised}
    for whole in marks:
        if whole.itemised:
            continue
        inside = (mark.counts for mark in itemised if mark.purpose in IN_SESSION_TOTAL)
        rest = whole.counts.beyond(total_of(inside))
        beside = [mark.counts for mark in itemised if mark.purpose not in IN_SESSION_TOTAL]
        # A rest that equals a task to the token is that task, whatever Hermes calls it.
        if any(rest) and rest not in beside:
            add_to(accounts, whole._replace(counts=rest))
    return accounts


def add_to(accounts: dict[Account, Mark], mark: Mark) -> None:
    account = Account(mark.purpose, mark.route)
    same = accounts.get(account)
    accounts[account] = mark._replace(counts=mark.counts.plus(same.counts)) if same else mark


def remainders(
    totals: Mapping[Account, Counts],
    booked: Mapping[Account, Counts],
    maybe_booked: Mapping[Account, Counts],
) -> dict[Account, Counts]:
    """What Hermes' totals hold beyond the recorded calls that it booked.

    The whole session decides how much that is, and the labels only where it goes: calls come off
    their own account first, then off their purpose's others, then off any. `maybe_booked` calls
    come off their own purpose only.
    """
    left = dict(totals)
    unplaced = [(account, counts, True) for account, counts in sorted(booked.items())]
    unplaced += [(account, counts, False) for account, counts in sorted(maybe_booked.items())]

    def place(counts: Counts, accounts: Iterable[Account]) -> Counts:
        for account in accounts:
            left[account], counts = left[account].beyond(counts), counts.beyond(left[account])
        return counts

    unplaced = [(a, place(counts, left.keys() & {a}), sure) for a, counts, sure in unplaced]
    surplus = NOTHING
    for account, counts, is_sure in unplaced:
        rest = place(counts, sorted(other for other in left if other.purpose == account.purpose))
        surplus = surplus.plus(rest) if is_sure else surplus
    surplus = place(surplus, sorted(left))
    # Fresh, read or written is a label too.
    prompt_tokens = surplus.usage.prompt_tokens
    for bucket in ("input_tokens", "cache_read_tokens", "cache_write_tokens"):
        prompt_tokens = getattr(place(Counts(**{bucket: prompt_tokens}), sorted(left)), bucket)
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
