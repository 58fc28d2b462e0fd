"""Rates in use, the user's own rules, and one priced call."""

from tray_app.domain.entry import Flag
from tray_app.domain.i18n import _, ngettext
from tray_app.domain.prices import PICO_PER_RATE, Price, Quote, RouteRule
from tray_app.domain.usage import Route, Usage
from tray_app.present import formats, wording
from tray_app.present.documents import Document, document, quote_fields, usd
from tray_app.present.formats import UNKNOWN, Money, one_line
from tray_app.present.table import Cell, Column, Row, Table
from tray_app.service.features.prices.own_prices import RateListing


def rule_for(route: Route) -> RouteRule:
    """An empty rule that covers the route. `custom` is many providers, told apart by address."""
    by_address = route.provider.partition(":")[0] in ("custom", "local") and route.endpoint
    return RouteRule((by_address or route.provider).lower(), route.model.lower())


def ignored_text(columns: list[str]) -> list[str]:
    return [_("Columns not used: {names}").format(names=", ".join(columns))] if columns else []


def _stream_titles() -> tuple[str, ...]:
    return (_("Input"), _("Cache read"), _("Cache write"), _("Output"))


def _rate_cells(rates: tuple[float | None, ...]) -> list[Cell]:
    return [Cell(UNKNOWN if rate is None else formats.rate(rate), rate) for rate in rates]


def in_use_table(listing: RateListing) -> Table:
    columns = [Column(_("Model"), False), Column(_("Kind"), False), *map(Column, _stream_titles())]
    own = {rule[:2]: rule for rule in listing.rules}
    rows = []
    for route, quote, _totals in listing.in_use:
        source = wording.rate_source(quote)
        cells = [
            Cell(one_line(route.model), route.model, one_line(route.provider), route.endpoint),
            Cell(_(wording.KINDS[quote.kind]), quote.kind),
            *_rate_cells(quote.rates or (None,) * 4),
            Cell(source, source, hint=source),
        ]
        rows.append(Row(cells, own.get(rule_for(route)[:2], rule_for(route))))
    notes = [_("Rates are US dollars per million tokens, for a call made now.")]
    return Table([*columns, Column(_("Rate source"), False)], rows, None, notes, _("No calls yet"))


def rules_table(listing: RateListing) -> Table:
    columns = [Column(title, False) for title in (_("Model"), _("Provider"), _("Kind"), _("Alias"))]
    rows = []
    for rule in listing.rules:
        names = (rule.model or _("any"), rule.provider or _("any"))
        words = (*names, _(wording.KINDS[rule.kind]) if rule.kind else "", rule.alias or "")
        usd_rates = (rule.input, rule.cache_read, rule.cache_write, rule.output)
        rates = tuple(None if rate is None else rate * PICO_PER_RATE for rate in usd_rates)
        rows.append(Row([*(Cell(word, word) for word in words), *_rate_cells(rates)], rule))
    empty = _("You have set no prices of your own.")
    return Table([*columns, *map(Column, _stream_titles())], rows, empty=empty)


def rates_document(listing: RateListing) -> Document:
    return document(
        own=[RouteRule._asdict(rule) for rule in listing.rules],
        in_use=[{**used.route._asdict(), **quote_fields(used.quote)} for used in listing.in_use],
        table_as_of=listing.table_as_of,
    )


def repriced_text(calls: int) -> str:
    text = ngettext("{n} past call was priced.", "{n} past calls were priced.", calls)
    return text.format(n=formats.count(calls))


def _amounts(price: Price) -> tuple[int | None, int | None]:
    cost_nano = None if price.flags & Flag.UNPRICED else price.cost.cost_nano
    return cost_nano, price.cost.list_nano if price.flags & Flag.LISTED else None


def price_document(quote: Quote, price: Price) -> Document:
    cost_nano, list_nano = _amounts(price)
    return document(**quote_fields(quote), cost_usd=usd(cost_nano), list_usd=usd(list_nano))


def price_table(usage: Usage, quote: Quote, price: Price, money: Money) -> Table:
    rates = quote.rates or (None,) * 4
    rows = [
        Row([Cell(title), Cell(f"{n:,}"), *_rate_cells((r,)), Cell(money(r and n * r / 1000))])
        for title, n, r in zip(_stream_titles(), usage, rates, strict=False)
    ]
    cost_nano, list_nano = _amounts(price)
    notes = [
        _("Cost: {amount}").format(amount=money(cost_nano)) + f" ({_(wording.KINDS[quote.kind])})",
        _("At list price: {amount}").format(amount=money(list_nano)),
        _("Rates: {source}").format(source=wording.rate_source(quote)),
    ]
    columns = [Column("", False), *map(Column, (_("Tokens"), _("Per 1M"), _("Amount")))]
    return Table(columns, rows, notes=notes)
