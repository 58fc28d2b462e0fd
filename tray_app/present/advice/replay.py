"""Before and after a replay, with its assumptions."""

from tray_app.domain.days import DayRange, iso
from tray_app.domain.i18n import _
from tray_app.domain.tokens.shares import Share, Side, Use, by_category
from tray_app.present import axes, formats
from tray_app.present.advice.tokens import category_name
from tray_app.present.documents import Document, document, range_fields, usd
from tray_app.present.formats import Money
from tray_app.present.table import (
    ERROR,
    GOOD,
    OTHERS,
    Cell,
    Column,
    Figure,
    Plot,
    Readout,
    Row,
    Series,
    Table,
)
from tray_app.service.advice.replay import Replayed

_NONE = Share(0, 0)


def assumptions(replayed: Replayed) -> list[str]:
    change, unpriced = replayed.change, replayed.after.total.unpriced_tokens
    unsized = replayed.before.total.unsized_calls
    stated = (
        (
            True,
            _("The agent takes the same steps and gives the same answers. The split is estimated."),
        ),
        (
            change.without or change.trimmed,
            _("Removed text leaves the cached prefix first, where it was cheap."),
        ),
        (change.trimmed, _("The system prompt and skills lose a third.")),
        (
            change.model or change.provider or change.side_model,
            _("The other model counts tokens and caches alike."),
        ),
        (
            change.long_cache,
            _("On Claude models, pauses under an hour keep the cache; writes cost more."),
        ),
        (change.result_cap_tokens, _("One tool's results within one step count as one result.")),
        (change.most_steps, _("Turns end after {n} calls.").format(n=change.most_steps)),
        (change.cured_misses, _("The cache covers all that the call before had sent.")),
        (change.halved, _("The job or the reviews run half as often.")),
        (
            unsized,
            _("Imported or cleared calls, whose prompts cannot be changed: {n}.").format(
                n=formats.count(unsized)
            ),
        ),
        (
            unpriced,
            _("Tokens with no known rate, which are in no cost: {n}.").format(
                n=formats.count(unpriced)
            ),
        ),
    )
    return [text for holds, text in stated if holds]


def cards(replayed: Replayed, money: Money) -> list[Figure]:
    def card(label: str, nano: int | None, tokens: int) -> Figure:
        return Figure(label, money(nano), _("{n} tokens").format(n=formats.compact(tokens)))

    before, after, saved = replayed.before.total, replayed.after.total, _saved_nano(replayed)
    saving = card(_("Saved"), saved, before.tokens - after.tokens)
    return [
        card(_("As recorded"), _cost(before), before.tokens),
        card(_("Replayed"), _cost(after), after.tokens),
        saving._replace(tone="" if not saved else GOOD if saved > 0 else ERROR),
    ]


def _cost(use: Use) -> int | None:
    return None if use.tokens and use.unpriced_tokens == use.tokens else use.cost_nano


def _saved_nano(replayed: Replayed) -> int | None:
    """Unknown if the change gives or takes a price: a lost price is no saving."""
    before, after = replayed.before.total, replayed.after.total
    is_moved = replayed.change.model or replayed.change.provider
    if _cost(before) is None or (is_moved and before.unpriced_tokens != after.unpriced_tokens):
        return None
    return before.cost_nano - after.cost_nano


def _categories(replayed: Replayed) -> list[tuple[str, Share, Share]]:
    before, after = (by_category(side.parts) for side in (replayed.before, replayed.after))
    ordered = sorted(before, key=lambda name: (-before[name].cost_nano, -before[name].tokens))
    return [(name, before[name], after.get(name, _NONE)) for name in ordered]


def _days(replayed: Replayed) -> list[tuple[int, Share, Share]]:
    def share(side: Side, day: int) -> Share:
        return Share(*side.days[day][:2]) if day in side.days else _NONE

    days = sorted(replayed.before.days)
    return [(day, share(replayed.before, day), share(replayed.after, day)) for day in days]


def table(replayed: Replayed, money: Money, *, by_day: bool = False) -> Table:
    named = (
        [(iso(day), a, b) for day, a, b in _days(replayed)]
        if by_day
        else [(category_name(name), a, b) for name, a, b in _categories(replayed)]
    )
    known = [_cost(side.total) is not None for side in (replayed.before, replayed.after)]
    rows = [
        Row(
            [
                Cell(name, name),
                *(Cell(formats.compact(share.tokens), share.tokens) for share in shares),
                *(
                    Cell(money(round(share.cost_nano) if is_known else None), share.cost_nano)
                    for share, is_known in zip(shares, known, strict=True)
                ),
            ]
        )
        for name, *shares in named
    ]
    titles = (_("Tokens before"), _("Tokens after"), _("Cost before"), _("Cost after"))
    first = Column(_("Day") if by_day else _("Category"), False)
    return Table([first, *map(Column, titles)], rows, empty=_("No calls in this range."))


def plot(replayed: Replayed, money: Money) -> Plot | None:
    days, in_cash = (
        _days(replayed),
        bool(replayed.before.total.cost_nano and _saved_nano(replayed) is not None),
    )
    if not days:
        return None
    series, readouts = [], []
    for side, offset, colour in ((1, -0.2, OTHERS), (2, 0.2, 0)):
        shares = [(day, pair[side - 1]) for day, *pair in days]
        heights = [money.amount(s.cost_nano) if in_cash else s.tokens for _day, s in shares]
        x = [day + offset for day, _share in shares]
        series.append(Series("", colour, x, heights, [0] * len(x), [0.38] * len(x)))
    for day, *pair in days:
        texts = [money(s.cost_nano) if in_cash else formats.compact(s.tokens) for s in pair]
        readouts.append(Readout(day, [formats.day(day, with_year=True), " → ".join(texts)]))
    span, top = (
        DayRange(days[0][0], max(days[-1][0], days[0][0] + 6)),
        max(max(one.y) for one in series),
    )
    return Plot(
        series,
        (span.first - 0.7, span.last + 0.7),
        axes.day_ticks(span),
        *(axes.money_axis(top, money) if in_cash else axes.value_axis(top, formats.compact)),
        readouts,
        _("Left, grey: as recorded. Right: replayed."),
    )


def replay_document(replayed: Replayed) -> Document:
    totals = (replayed.before.total, replayed.after.total)

    def side(its: Use) -> Document:
        unpriced = its.unpriced_tokens
        return {"tokens": its.tokens, "cost_usd": usd(_cost(its)), "unpriced_tokens": unpriced}

    def pair(*shares: Share) -> Document:
        return {
            name: {
                "tokens": share.tokens,
                "cost_usd": usd(None if _cost(its) is None else round(share.cost_nano)),
            }
            for name, share, its in zip(("before", "after"), shares, totals, strict=True)
        }

    return document(
        **range_fields(replayed.days),
        change=replayed.change.plain(),
        before=side(totals[0]),
        after=side(totals[1]),
        saved_tokens=totals[0].tokens - totals[1].tokens,
        saved_usd=usd(_saved_nano(replayed)),
        days=[{"day": iso(day), **pair(a, b)} for day, a, b in _days(replayed)],
        categories=[{"id": name, **pair(a, b)} for name, a, b in _categories(replayed)],
        assumptions=assumptions(replayed),
    )
