"""Whether a fix was applied, and what it did.

Each session counts once a day however long it ran, and is compared only with those of the same
profile and source.
"""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from statistics import fmean, median
from typing import NamedTuple

import numpy

from tray_app.domain.suggestions.measures import Measure
from tray_app.domain.suggestions.suggestion import Effect, Origin
from tray_app.domain.tokens.calls import Array, Calls

# A fix counts as applied once it has gone this much of the way to its aim.
MOST_OF_THE_WAY = 0.7
BASELINE_SESSIONS = 3


class _Sample(NamedTuple):
    at: int
    value: float
    aim: float


class _Pair(NamedTuple):
    before: Sequence[_Sample]
    after: Sequence[_Sample]


class Series:
    """A measure's value in each session, in time order."""

    def __init__(self, measure: Measure, calls: Calls, origins: Mapping[int, Origin]) -> None:
        self._measure = measure
        self._typical = fmean if measure.is_frequency else median
        self._by_origin: dict[Origin, list[_Sample]] = {}
        keys = calls.session * (calls.day.max(initial=0) + 1) + calls.day
        _keys, firsts, groups = numpy.unique(keys, return_index=True, return_inverse=True)

        def sums(column: Array) -> Array:
            return numpy.bincount(groups, column, len(firsts))

        counts, amounts = sums(measure.counts), sums(measure.amounts)
        aims = amounts if measure.aims is None else sums(measure.aims)
        for group in calls.at[firsts].argsort(kind="stable"):
            row, count = firsts[group], counts[group]
            if count and (origin := origins.get(calls.session[row])):
                sample = _Sample(
                    at=int(calls.at[row]),
                    value=float(amounts[group] / count),
                    aim=float(aims[group] / count),
                )
                self._by_origin.setdefault(origin, []).append(sample)

    def effect(self, since: float) -> Effect:
        split = (
            _Pair(
                before=[one for one in samples if one.at <= since],
                after=[one for one in samples if one.at > since],
            )
            for samples in self._by_origin.values()
        )
        pairs = [pair for pair in split if pair.after and self._needs_the_fix(pair.before)]
        if not pairs:
            return Effect(measure=self._measure.name)
        weights = [len(pair.before) for pair in pairs]
        aim = fmean([self._aim(pair.before) for pair in pairs], weights)
        return Effect(
            measure=self._measure.name,
            sessions=sum(len(pair.after) for pair in pairs),
            before=fmean([self._value(pair.before) for pair in pairs], weights),
            after=fmean([self._value(pair.after) for pair in pairs], weights),
            aim=None if self._measure.aims is None else aim,
        )

    def applied_at(self) -> int | None:
        """When the sessions that show the fix began: in every profile, with no relapse since."""
        needed = self._measure.sessions_to_notice
        if not needed:
            return None
        starts, fixed, unfixed = [], set(), {}
        for origin, samples in self._by_origin.items():
            baseline = samples[: max(1, min(BASELINE_SESSIONS, len(samples) - needed))]
            if not self._needs_the_fix(baseline):
                continue
            if len(run := self._fixed_run(samples, baseline)) >= needed:
                starts.append(min(one.at for one in run))
                fixed.add(origin.profile)
            else:
                unfixed[origin] = samples[-1].at
        if not starts or any(
            origin.profile not in fixed or last_at >= min(starts)
            for origin, last_at in unfixed.items()
        ):
            return None
        return min(starts)

    def _fixed_run(self, samples: Sequence[_Sample], baseline: Sequence[_Sample]) -> list[_Sample]:
        """The latest sessions, as far back as all of them show the fix."""
        before = self._value(baseline)
        limit = before - MOST_OF_THE_WAY * (before - self._aim(baseline))
        return list(takewhile(lambda one: one.value <= limit, reversed(samples)))

    def _needs_the_fix(self, samples: Sequence[_Sample]) -> bool:
        if not samples or self._measure.aims is None:
            return bool(samples)
        return self._value(samples) > self._aim(samples)

    def _value(self, samples: Sequence[_Sample]) -> float:
        return float(self._typical([one.value for one in samples]))

    def _aim(self, samples: Sequence[_Sample]) -> float:
        return float(self._typical([one.aim for one in samples]))
