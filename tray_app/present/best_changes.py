"""The changes that Replay opens on, each with its saving."""

import shlex

from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.replay.replayed import PricedChange, Replayed
from tray_app.domain.tokens.categories import MCP, name_in
from tray_app.present import formats
from tray_app.present.documents import Document, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.table import GOOD, Cell, Column, Row, Table


def part_name(part: str) -> str:
    form = _("MCP: {server}") if part.startswith(MCP) else _("Toolset: {server}")
    return form.format(server=one_line(name_in(part)))


def title(change: Change) -> str:
    """Of a change to one thing."""
    if change.model:
        return _("Run on {model}").format(model=one_line(change.model))
    if change.long_cache:
        return _("Keep the cache for an hour")
    if change.result_cap_tokens:
        text = _("Cap tool results at {n} tokens")
        return text.format(n=formats.count(change.result_cap_tokens))
    (part,) = change.without
    form = (
        _("Turn off MCP server “{name}”")
        if part.startswith(MCP)
        else _("Turn off toolset “{name}”")
    )
    return form.format(name=one_line(name_in(part)))


def _options(change: Change) -> str:
    words = ["--model", change.model] if change.model else []
    if change.long_cache:
        words += ["--cache-ttl", "1h"]
    if change.result_cap_tokens:
        words += ["--cap-tool-results", str(change.result_cap_tokens)]
    for part in sorted(change.without):
        words += ["--without-mcp" if part.startswith(MCP) else "--without-toolset", name_in(part)]
    return one_line(shlex.join(words))


def best_table(replayed: Replayed, money: Money, *, with_options: bool = False) -> Table:
    """A row's key is its change."""
    whole = replayed.before.total

    def row(one: PricedChange) -> Row:
        saved, tokens = one.comparison.saved_nano, one.saved_tokens
        share = saved / whole.cost_nano if saved else tokens / whole.tokens
        note = _("priced calls only") if saved and one.comparison.left_out_tokens else ""
        cells = [
            Cell(title(one.change), title(one.change)),
            Cell(
                money(saved or None),
                saved,
                note=note,
                amount=money.known(saved or None),
                tone=GOOD if saved else "",
            ),
            Cell(formats.percent(100 * share), share),
            Cell(formats.compact(tokens), tokens),
        ]
        return Row([*cells, Cell(_options(one.change))] if with_options else cells, one.change)

    columns = [Column(_("Best changes"), False), *map(Column, (_("Saved"), _("Share")))]
    columns.append(Column(_("Tokens saved")))
    note = _("Each is estimated on its own, and assumes the same steps and answers.")
    nothing = _("None of the usual changes would save much here. Try one of your own.")
    return Table(
        columns=[*columns, Column(_("Try it with"), False)] if with_options else columns,
        rows=list(map(row, replayed.best)),
        notes=[note] if replayed.best else [],
        empty=nothing if replayed.before.days else _("No calls in this range."),
    )


def best_fields(replayed: Replayed) -> list[Document]:
    return [
        {
            "title": title(one.change),
            "change": one.change.plain(),
            "saved_usd": usd(one.comparison.saved_nano),
            "saved_tokens": one.saved_tokens,
            "left_out_tokens": one.comparison.left_out_tokens,
        }
        for one in replayed.best
    ]
