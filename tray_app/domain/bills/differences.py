"""Accounts for all of the difference between a bill and the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from tray_app.domain.bills.implied_rates import SAME_WITHIN, Fit, implied_fit
from tray_app.domain.bills.items import Item, fees_of, is_charged, items_of
from tray_app.domain.bills.matching import Group, groups_of
from tray_app.domain.bills.records import UTC_ZONE, Bill, Use, model_key
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag

_CENT_NANO = 10**7
# An unseen call is believed to have cost up to this many usual ones.
_LARGEST_CALL_TIMES = 10


class Kind(Enum):
    OTHER_USE = auto()
    UNSEEN = auto()
    FEES = auto()
    NOT_BILLED = auto()
    RATE = auto()
    NO_RATE = auto()
    NO_DETAIL = auto()
    ROUNDING = auto()
    REST = auto()


class Difference(NamedTuple):
    kind: Kind
    model: str
    nano: int
    """Billed less ledger."""
    days: DayRange
    fit: Fit | None = None


class Comparison(NamedTuple):
    billed_nano: int
    ledger_nano: int
    differences: Sequence[Difference]
    """The largest first. They sum to billed less ledger."""
    unpriced_tokens: int
    incomplete_calls: int


def compare(bill: Bill, uses: Sequence[Use]) -> Comparison:
    groups = groups_of(bill, uses)
    by_model: defaultdict[str, list[Group]] = defaultdict(list)
    for group in groups:
        by_model[model_key(_model_of(group))].append(group)
    tally = _Tally(bill)
    for alike in by_model.values():
        tally.add_model(alike)
    counted = [use for group in groups for use in group.uses]
    ledger_nano, differences = sum(use.cost_nano for use in counted), tally.differences()
    return Comparison(
        billed_nano=sum(line.cost_nano for line in bill.lines)
        if bill.has_costs
        else ledger_nano + sum(difference.nano for difference in differences),
        ledger_nano=ledger_nano,
        differences=differences,
        unpriced_tokens=int(sum(sum(use.tokens) for use in counted if use.flags & Flag.UNPRICED)),
        incomplete_calls=sum(use.calls for use in counted if use.is_incomplete),
    )


def _model_of(group: Group) -> str:
    if group.lines and not group.lines[0].model:
        return ""
    return (group.uses or group.lines)[0].model


class _Tally:
    def __init__(self, bill: Bill) -> None:
        self._bill = bill
        self._nano: Counter[tuple[Kind, str]] = Counter()
        self._times: defaultdict[tuple[Kind, str], list[float]] = defaultdict(list)
        self._fits: dict[str, Fit] = {}

    def differences(self) -> list[Difference]:
        found = []
        for (kind, model), nano in self._nano.items():
            times = self._times[kind, model]
            days = DayRange(first=UTC_ZONE.day_of(min(times)), last=UTC_ZONE.day_of(max(times)))
            difference = Difference(
                kind=kind,
                model=model,
                nano=nano,
                days=days if self._bill.is_daily else self._bill.days,
                fit=self._fits.get(model) if kind in (Kind.RATE, Kind.NO_RATE) else None,
            )
            found.append(difference)
        return sorted((one for one in found if one.nano), key=lambda one: -abs(one.nano))

    def add_model(self, groups: Sequence[Group]) -> None:
        bill, model = self._bill, _model_of(groups[0])
        both = [(group, items_of(bill, group)) for group in groups if group.lines and group.uses]
        uses = [use for group in groups for use in group.uses]
        is_unpriced = any(use.flags & Flag.UNPRICED for use in uses)
        fit = None
        if model and bill.has_costs:
            evidence = [item for group, items in both if _shows_rates(group) for item in items]
            fit = implied_fit(evidence, is_unpriced=is_unpriced)
        if fit:
            self._fits[model] = fit
        rate_kind = Kind.NO_RATE if is_unpriced else Kind.RATE
        call_nano = _usual_call_nano(uses)
        for group in groups:
            if not (group.lines and group.uses):
                self._add_one_sided(group, model)
        for group, items in both:
            at, amounts = items[0].at, Counter({Kind.FEES: fees_of(group)})
            for item in items:
                amounts.update(self._amounts(item, None if is_charged(group) else fit, group))
            amounts[rate_kind] = amounts.pop(Kind.RATE, 0)
            _credit_unseen(amounts, group, call_nano)
            for kind, nano in amounts.items():
                self._add(kind, model, nano, at)
        self._drop_idle_fit(
            model, rate_kind, sum(item.rounding_nano for _group, items in both for item in items)
        )

    def _drop_idle_fit(self, model: str, kind: Kind, rounding_nano: int) -> None:
        """Rates that vary around the ledger's own leave nothing to adopt."""
        fit = self._fits.get(model)
        nano = self._nano[kind, model]
        is_idle = fit and all(abs(factor - 1) <= SAME_WITHIN for factor in fit.factors)
        if nano and is_idle and abs(nano) <= max(rounding_nano, _CENT_NANO):
            self._add(Kind.ROUNDING, model, nano, self._times[kind, model][0])
            self._nano[kind, model] = 0

    def _add(self, kind: Kind, model: str, nano: int, at: float) -> None:
        if nano:
            key = (kind, "" if kind in (Kind.FEES, Kind.ROUNDING) else model)
            self._nano[key] += nano
            self._times[key].append(at)

    def _add_one_sided(self, group: Group, model: str) -> None:
        for line in group.lines:
            self._add(Kind.FEES, model, line.fee_nano, line.at)
            kind = Kind.OTHER_USE if line.cost_nano > 0 else Kind.REST
            self._add(kind, model, line.cost_nano - line.fee_nano, line.at)
        for use in group.uses:
            self._add(Kind.NOT_BILLED, model, -use.cost_nano, use.at)

    def _amounts(self, item: Item, fit: Fit | None, group: Group) -> Counter[Kind]:
        amounts: Counter[Kind] = Counter()
        for kind, nano in self._split(item, fit, group):
            amounts[kind] += nano
        if fit and amounts[Kind.RATE] and (worth := item.listed.dot(fit.factors)):
            # Use that is not on the bill counts as the ledger has it; no rate was billed for it.
            as_recorded = round(amounts[Kind.NOT_BILLED] * item.ledger_nano / worth)
            amounts[Kind.RATE] += amounts[Kind.NOT_BILLED] - as_recorded
            amounts[Kind.NOT_BILLED] = as_recorded
        return amounts

    def _split(self, item: Item, fit: Fit | None, group: Group) -> Iterator[tuple[Kind, int]]:
        rates = item.rates.times(fit.factors) if fit else item.rates
        theirs, gap = item.billed_tokens, item.billed_nano - item.ledger_nano
        more = round(theirs.beyond(item.tokens).dot(rates)) if theirs else 0
        fewer = round(item.tokens.beyond(theirs).dot(rates)) if theirs else 0
        if not self._bill.has_costs:
            if not any(use.flags & Flag.UNPRICED for use in group.uses):
                yield from ((Kind.OTHER_USE, more), (Kind.NOT_BILLED, -fewer))
            return
        slack = item.rounding_nano + SAME_WITHIN * abs(item.billed_nano)
        is_close = abs(gap) <= item.rounding_nano
        if not _model_of(group) or (is_close and is_charged(group)):
            yield Kind.ROUNDING if is_close else Kind.NO_DETAIL, gap
            return
        if fit:
            repriced = round(item.tokens.dot(rates)) - item.ledger_nano
            is_all = item.has_same_tokens or (not (more or fewer) and abs(gap - repriced) <= slack)
            yield Kind.RATE, gap if is_all else repriced
            gap -= gap if is_all else repriced
        if more and fewer:
            yield from ((Kind.OTHER_USE, more), (Kind.NOT_BILLED, -fewer))
            gap -= more - fewer
        elif more if gap > 0 else fewer:
            yield Kind.OTHER_USE if gap > 0 else Kind.NOT_BILLED, gap
            return
        if abs(gap) <= slack:
            yield Kind.ROUNDING, gap
        elif theirs is None:
            yield Kind.OTHER_USE if gap > 0 else Kind.NOT_BILLED, gap
        else:
            yield Kind.REST, gap


def _shows_rates(group: Group) -> bool:
    if is_charged(group):
        return False
    is_counted = any(line.tokens for line in group.lines)
    return is_counted or not any(use.is_incomplete for use in group.uses)


def _usual_call_nano(uses: Sequence[Use]) -> int:
    whole = [use for use in uses if use.cost_nano and not use.is_incomplete]
    return sum(use.cost_nano for use in whole) // max(1, sum(use.calls for use in whole))


def _credit_unseen(amounts: Counter[Kind], group: Group, call_nano: int) -> None:
    """Calls whose tokens we missed explain an excess, as far as so many calls can."""
    calls = sum(use.calls for use in group.uses if use.is_incomplete)
    if not calls:
        return
    excess, usual_nano = amounts[Kind.OTHER_USE], calls * call_nano
    counts = [line.calls for line in group.lines if line.calls is not None]
    if counts:
        is_all = sum(counts) <= sum(use.calls for use in group.uses)
    else:
        is_all = excess <= _LARGEST_CALL_TIMES * usual_nano
    for kind, nano in (
        (Kind.OTHER_USE, excess if is_all or not usual_nano else min(excess, usual_nano)),
        (Kind.NO_DETAIL, min(max(0, amounts[Kind.NO_DETAIL]), usual_nano)),
    ):
        amounts[kind] -= nano
        amounts[Kind.UNSEEN] += nano
