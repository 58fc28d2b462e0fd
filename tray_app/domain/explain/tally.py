"""Sums claims into a few causes whose amounts add up to the cost."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy

from tray_app.domain.entry import Flag
from tray_app.domain.explain.cause import Cause, Kind, Shift, Usual
from tray_app.domain.explain.claims import Claim, Label
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.attribution import apportion
from tray_app.domain.tokens.calls import Array, Calls

MOST_CAUSES, LEAST_SHARE = 6, 0.03
LEAST_HISTORY_DAYS, MOST_SHIFTS, LEAST_SHIFT_SHARE = 3, 3, 0.05
WITHOUT_CASH = (Kind.UNPRICED, Kind.NO_CHARGE)
_KNOWN_EITHER_WAY = (Kind.CRON_JOB, Kind.SUBAGENTS, Kind.MODEL)
_OF_PROMPTS = (Kind.OVERHEAD, Kind.TOOL_RESULTS, Kind.CONVERSATION)


class Peak(NamedTuple):
    """The call that shows a cause best, in the conversation or turn where the cause cost most."""

    weight: tuple[float, float] = (-1, -1)
    """That place's cash, then its tokens."""
    place: int = 0
    session: int = 0
    at: int = 0
    step: int = 0


@dataclass(slots=True)
class Sum:
    cost_nano: float = 0
    tokens: float = 0
    added_tokens: int = 0
    calls: int = 0
    sessions: set[int] = field(default_factory=set)
    is_estimated: bool = False
    change: Change | None = None
    peak: Peak = field(default_factory=Peak)


class Found(NamedTuple):
    cause: Cause
    sum: Sum


class Tally:
    def __init__(self) -> None:
        self.sums: dict[Label, Sum] = {}

    def add(self, claims: Sequence[Claim], calls: Calls, places: Array) -> None:
        """`places` has each call's conversation, or its turn."""
        by_label: dict[Label, list[Claim]] = {}
        for claim in claims:
            by_label.setdefault(claim.label, []).append(claim)
        for label, alike in by_label.items():
            rows = numpy.concatenate([claim.rows for claim in alike])
            cost_nano = numpy.concatenate([claim.cost_nano for claim in alike])
            tokens = numpy.concatenate([claim.tokens for claim in alike])
            added = numpy.concatenate([claim.added_tokens for claim in alike])
            total = self.sums.setdefault(label, Sum(change=alike[0].change))
            total.cost_nano += float(cost_nano.sum())
            total.tokens += float(tokens.sum())
            total.added_tokens += int(added.sum())
            # A loop's calls are its own, without those that later read what it added.
            counted = alike[0].rows if label.kind == Kind.LOOP else numpy.unique(rows)
            total.calls += int(calls.calls[counted].sum())
            total.sessions.update(calls.session[counted].tolist())
            total.is_estimated |= bool((calls.flags[rows] & Flag.SUMMED).any())
            if label.kind == Kind.TOOL_RESULTS and added.any():
                shown = added
            else:
                shown = cost_nano if cost_nano.any() else tokens
            place = int(numpy.bincount(places[rows], shown).argmax())
            there = places[rows] == place
            row = rows[numpy.where(there, shown, -1).argmax()]
            peak = Peak(
                weight=(float(cost_nano[there].sum()), float(tokens[there].sum())),
                place=place,
                session=int(calls.session[row]),
                at=int(calls.at[row]),
                step=int(calls.step[row]),
            )
            total.peak = max(total.peak, peak)

    def amounts(self) -> dict[Label, int]:
        """In whole nano-dollars."""
        weights = {str(n): max(total.cost_nano, 0) for n, total in enumerate(self.sums.values())}
        whole = apportion(round(sum(weights.values())), weights)
        return {label: whole.get(str(n), 0) for n, label in enumerate(self.sums)}

    def found(self) -> list[Found]:
        """Dearest first, then the small ones as one, then use without cash."""
        amounts = self.amounts()
        labels = sorted(amounts, key=lambda one: (-amounts[one], -self.sums[one].tokens, one))
        named = [label for label in labels if label.kind not in WITHOUT_CASH]
        has_cash = any(amounts.values())
        sizes = {one: amounts[one] if has_cash else self.sums[one].tokens for one in named}
        least = LEAST_SHARE * sum(sizes.values())
        # The dearest is named however small its share.
        small = [
            label
            for rank, label in enumerate(named)
            if rank >= MOST_CAUSES or (rank and sizes[label] < least)
        ]
        kept = named[: len(named) - len(small)] if len(small) > 1 else named
        found = [self._found(label, amounts[label]) for label in kept]
        if len(small) > 1:
            other = Cause(
                kind=Kind.OTHER,
                cost_nano=sum(amounts[label] for label in small),
                tokens=round(sum(self.sums[label].tokens for label in small)),
                occurrences=len(small),
                is_estimated=any(self.sums[label].is_estimated for label in small),
            )
            found.append(Found(other, Sum()))
        return found + [self._found(label, 0) for label in labels if label.kind in WITHOUT_CASH]

    def _found(self, label: Label, cost_nano: int) -> Found:
        total = self.sums[label]
        cause = Cause(
            kind=label.kind,
            subject=label.subject,
            detail=label.detail,
            cost_nano=None if label.kind == Kind.UNPRICED else cost_nano,
            tokens=round(total.tokens),
            added_tokens=total.added_tokens,
            calls=total.calls,
            sessions=len(total.sessions),
            is_estimated=total.is_estimated,
            change=total.change,
        )
        return Found(cause, total)


def usual(now: Tally, days: int, before: Tally, history_days: int) -> Usual:
    """Both counts are of days of use, so that a holiday does not pass for a saving."""
    if history_days < LEAST_HISTORY_DAYS:
        return Usual(history_days=history_days)
    ours, theirs = _by_subject(now, 1), _by_subject(before, days / history_days)
    least = LEAST_SHIFT_SHARE * max(ours.total(), theirs.total())
    shifts = [
        Shift(kind=key.kind, subject=key.subject, cost_nano=ours[key], usual_nano=theirs[key])
        for key in sorted(ours.keys() | theirs.keys())
        if abs(ours[key] - theirs[key]) > least
    ]
    # Imported history has other causes than recorded calls, whatever the user did.
    if _is_mostly_imported(ours) != _is_mostly_imported(theirs):
        shifts = [shift for shift in shifts if shift.kind in _KNOWN_EITHER_WAY]
    shifts.sort(key=lambda shift: -abs(shift.cost_nano - shift.usual_nano))
    return Usual(history_days=history_days, cost_nano=theirs.total(), shifts=shifts[:MOST_SHIFTS])


def _by_subject(tally: Tally, factor: float) -> Counter[Label]:
    amounts: Counter[Label] = Counter()
    for label, cost_nano in tally.amounts().items():
        amounts[Label(label.kind, label.subject)] += round(cost_nano * factor)
    return amounts


def _is_mostly_imported(amounts: Counter[Label]) -> bool:
    imported = sum(nano for label, nano in amounts.items() if label.kind == Kind.IMPORTED)
    return imported > sum(nano for label, nano in amounts.items() if label.kind in _OF_PROMPTS)
