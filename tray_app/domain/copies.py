"""One session as it lies in several homes, and what Hermes' totals for it are in all."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.remainder import Account, Mark, accounts_of, add_to, raised, total_of
from tray_app.domain.usage import MAIN, Counts


class Copy(NamedTuple):
    session: int
    home: int
    started_at: float
    """Zero where it is not known."""
    marks: Sequence[Mark] = ()
    earlier: Counts | None = None
    """Its main calls before they last grew."""
    shared: Counts | None = None
    """If it was continued apart from a fuller copy: the main calls that both hold."""

    @property
    def total(self) -> Counts:
        return total_of(mark.counts for mark in accounts_of(self.marks).values())

    @property
    def main(self) -> Counts:
        return total_of(m.counts for m in accounts_of(self.marks).values() if m.purpose == MAIN)

    @property
    def last_at(self) -> float:
        return max((mark.last_at for mark in self.marks), default=0)


def with_reading(copies: Sequence[Copy], read: Copy, now: float) -> list[Copy]:
    """A session's copies after one home's row has been read."""
    for place, old in enumerate(copies):
        # Hermes can use an id again once it has pruned the session that had it.
        is_reused = 0 < old.last_at < read.started_at != old.started_at
        if old.home == read.home and not is_reused:
            marks = raised(old.marks, read.marks, now)
            new = old._replace(marks=marks, started_at=old.started_at or read.started_at)
            if new.main != old.main:
                new = new._replace(earlier=old.main)
            return [*copies[:place], new, *copies[place + 1 :]]
    # A reused id must not pass for a copy of the row whose start was never stored.
    dated = [
        copy._replace(started_at=copy.last_at)
        if copy.home == read.home and not copy.started_at
        else copy
        for copy in copies
    ]
    return [*dated, read]


def may_have_forked(copies: Sequence[Copy]) -> bool:
    if len(copies) < 2:
        return False
    return any(
        len({(copy.main, copy.last_at) for copy in row if copy.marks}) > 1 for row in by_row(copies)
    )


def combined(copies: Sequence[Copy]) -> dict[Account, Mark]:
    """Copies of one row count as the fullest of them. Rows that began apart add up."""
    if len(copies) == 1:
        return accounts_of(copies[0].marks)
    accounts: dict[Account, Mark] = {}
    for fullest, *others in by_row(copies):
        for mark in accounts_of(fullest.marks).values():
            add_to(accounts, mark)
        for copy in others:
            main_marks = [mark for mark in copy.marks if mark.purpose == MAIN]
            if copy.shared is not None and main_marks:
                latest = max(main_marks, key=lambda mark: mark.last_at)
                add_to(accounts, latest._replace(counts=copy.main.beyond(copy.shared)))
    return accounts


def by_row(copies: Sequence[Copy]) -> list[list[Copy]]:
    """The copies of each of Hermes' rows, the fullest first."""
    fullest_first = sorted(copies, key=lambda copy: (-copy.total.tokens, copy.home))
    usual_start = next((copy.started_at for copy in fullest_first if copy.started_at), 0)
    rows: dict[float, list[Copy]] = {}
    for copy in fullest_first:
        rows.setdefault(copy.started_at or usual_start, []).append(copy)
    return list(rows.values())


def with_forks(row: Sequence[Copy], answers: Mapping[int, set[float]]) -> list[Copy]:
    """Notes which copies hold answers that no fuller one has. `answers` are times, by home."""
    known = [counts for copy in row for counts in (copy.shared, copy.earlier) if counts]
    seen: set[float] = set()
    result = []
    for copy in row:
        if (times := answers.get(copy.home)) is None:
            result.append(copy)
            continue
        shared, in_common = None, len(times & seen)
        if seen and in_common < len(times):
            # Unless a copy was read just where they parted, calls are taken to be of one size.
            in_proportion = Counts(*(-(-n * in_common // len(times)) for n in copy.main))
            shared = next((c for c in known if c.calls == in_proportion.calls), in_proportion)
        result.append(copy._replace(shared=shared))
        seen |= times
    return result
