"""Finds which rows with one id are one session, and merges them."""

from collections.abc import Container, Sequence
from itertools import combinations
from typing import NamedTuple

from tray_app.domain.copies import Copy, combined
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.remainder import Account, Mark, add_to, total_of
from tray_app.domain.session import job_of
from tray_app.ledger.write import copies, merging
from tray_app.ledger.write.merging import Held, Namesake
from tray_app.ledger.write.transaction import Transaction

IDS_AT_ONCE = 500
# The bridge's first record and Hermes' own start lie no further apart than this.
START_SLACK_S = 120


class _Candidate(NamedTuple):
    row: Namesake
    copies: list[Copy]
    entries: list[Entry]

    @property
    def starts(self) -> set[float]:
        return {copy.started_at for copy in self.copies} - {0}

    @property
    def has_totals(self) -> bool:
        return any(copy.marks for copy in self.copies)

    @property
    def booked_calls(self) -> int:
        return sum(entry.calls for entry in self.entries if entry.flags & Flag.BOOKED)

    def shares_a_call(self, other: "_Candidate") -> bool:
        held, recorded = (
            Held(other.entries),
            (e for e in self.entries if not e.flags & Flag.IMPORTED),
        )
        return any(held.names(*entry.identity, entry.request.writer_checksum) for entry in recorded)


def merge_namesakes(transaction: Transaction, gives_way: Container[int]) -> None:
    """Some of the ids that wait. The merged sessions are left unsettled."""
    for rows in merging.take_repeated_ids(transaction, IDS_AT_ONCE):
        candidates = [_candidate(transaction, row) for row in rows]
        while pair := next((p for p in combinations(candidates, 2) if _are_one(*p)), None):
            kept, gone = sorted(pair, key=lambda one: _rank(one, gives_way))
            merging.merge_sessions(transaction, kept.row.key, gone.row.key)
            # A copy without marks still tells that this home's records belong here.
            moved = gone.copies or [Copy(gone.row.key, gone.row.home, 0)]
            copies.save_copies(transaction, {kept.row.key: [*kept.copies, *moved]})
            copies.unsettle(transaction, [kept.row.key])
            if kept.shares_a_call(gone) or gone.row.home in gives_way:
                merging.expect_repeats(transaction, [kept.row.key])
            candidates = [one for one in candidates if one not in pair]
            candidates.append(_candidate(transaction, kept.row))


def marks_in(entries: Sequence[Entry]) -> list[Mark]:
    """Hermes' totals as another ledger has them: what it imported, and what was booked."""
    accounts: dict[Account, Mark] = {}
    for entry in sorted(entries, key=lambda entry: entry.at):
        if entry.flags & (Flag.IMPORTED | Flag.BOOKED):
            counts = entry.counts_in_hermes
            add_to(accounts, Mark(entry.purpose, entry.route, True, counts, entry.at, entry.at))
    return list(accounts.values())


def _candidate(transaction: Transaction, row: Namesake) -> _Candidate:
    entries = list(merging.entries_of(transaction, row.key).values())
    stored = copies.load_copies(transaction, [row.key]).get(row.key, [])
    # Format 1 kept no marks for a remote's sessions.
    if not stored and any(entry.flags & Flag.IMPORTED for entry in entries):
        stored = [Copy(row.key, row.home, 0, marks_in(entries))]
    return _Candidate(row, stored, entries)


def _rank(candidate: _Candidate, gives_way: Container[int]) -> tuple[bool, ...]:
    """The row that stays is, if possible, the one that Hermes has in a home that is still here."""
    row = candidate.row
    return not row.source, row.home in gives_way, not candidate.has_totals


def _are_one(a: _Candidate, b: _Candidate) -> bool:
    if a.starts & b.starts or a.shares_a_call(b):
        return True
    if not a.row.session_id:
        return False
    if a.has_totals and b.has_totals:
        return _is_side_row(a, b) or _is_side_row(b, a) or _have_one_past(a, b)
    return _holds_calls_of(a, b) or _holds_calls_of(b, a)


def _is_side_row(side: _Candidate, session: _Candidate) -> bool:
    """A desktop backend books a title in its launch profile, in a row that has no source."""
    has_own_start = bool(side.starts and session.starts)
    is_bare = not side.row.source and not any(copy.main.tokens for copy in side.copies)
    return has_own_start and is_bare and _overlap(side.row, session.row)


def _have_one_past(a: _Candidate, b: _Candidate) -> bool:
    """For rows whose start was never stored. Cron ids repeat, so those must agree to the token."""
    if a.starts and b.starts:
        return False
    if job_of(a.row.session_id):
        return any(x.main == y.main and x.last_at == y.last_at for x in a.copies for y in b.copies)
    return abs(a.row.first_at - b.row.first_at) <= START_SLACK_S and bool(a.row.source) == bool(
        b.row.source
    )


def _holds_calls_of(totals: _Candidate, journal: _Candidate) -> bool:
    """A journal was copied without its state.db: these totals count calls that they lack."""
    counted = total_of(mark.counts for mark in combined(totals.copies).values()).calls
    has_room = counted > totals.booked_calls or not journal.booked_calls
    return totals.has_totals and has_room and _overlap(journal.row, totals.row)


def _overlap(a: Namesake, b: Namesake) -> bool:
    if not (a.last_at and b.last_at):
        return True  # Known only as someone's parent.
    return a.first_at <= b.last_at + START_SLACK_S and b.first_at <= a.last_at + START_SLACK_S
