"""What calls cost beyond the same calls on the usual model, or on the standard tier."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.explain.cause import Kind
from tray_app.domain.replay.change import Change
from tray_app.domain.replay.quotes import Schedule
from tray_app.domain.replay.recompute import Replay
from tray_app.domain.tokens.calls import Array, Calls, distinct
from tray_app.domain.usage import Route

USUAL_SHARE = 0.2
# Less than this may be no more than a provider's charge beside a list price.
DEARER_FACTOR = 1.2


class Dearer(NamedTuple):
    kind: Kind
    route: Route
    usual: Route
    rows: Array
    extra_nano: Array
    """For each of those rows."""


class UsualModels(NamedTuple):
    routes: Mapping[int, Route]
    tokens_before: Callable[[int], Mapping[int, int]]
    """By route: the paid use that a day is compared with."""
    schedule: Callable[[Route], Schedule]

    def dearer(self, calls: Calls, wanted: Array) -> Iterator[Dearer]:
        for day in distinct(calls.day[wanted]):
            on_day = wanted & (calls.day == day)
            for key in distinct(calls.route[on_day]):
                route, rows = self.routes[key], (on_day & (calls.route == key)).nonzero()[0]
                for kind, usual in self._alternatives(route, day):
                    if (extra := self._extra_nano(calls.where(rows), usual)) is not None:
                        yield Dearer(
                            kind=kind, route=route, usual=usual, rows=rows, extra_nano=extra
                        )
                        break

    def _alternatives(self, route: Route, day: int) -> Iterator[tuple[Kind, Route]]:
        used = self.tokens_before(day)
        by_model: Counter[str] = Counter()
        for key, tokens in used.items():
            by_model[self.routes[key].model] += tokens
        if by_model[route.model] < USUAL_SHARE * by_model.total():
            usual = self.routes[max(used, key=used.__getitem__)]
            yield Kind.MODEL, usual._replace(tier="")
        if route.tier:
            yield Kind.TIER, route._replace(tier="")

    def _extra_nano(self, calls: Calls, usual: Route) -> Array | None:
        replay = Replay(Change(model=usual.model), lambda *_route: self.schedule(usual))
        after = replay.outcome(calls).calls
        if not after.flagged(Flag.ESTIMATED).all():
            return None
        if calls.cost_nano.sum() <= DEARER_FACTOR * after.cost_nano.sum():
            return None
        extra: Array = (calls.cost_nano - after.cost_nano).clip(0)
        return extra
