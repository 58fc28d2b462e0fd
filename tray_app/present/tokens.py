"""Where the tokens go, by category."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.i18n import N_, _
from tray_app.domain.tokens.categories import (
    MCP_CATEGORY,
    OUTPUT,
    REASONING,
    RESULT,
    RULE_CHANGES,
    RULES_VERSION,
    UNATTRIBUTED,
    category_of,
)
from tray_app.domain.tokens.shares import Share, by_category
from tray_app.present import formats
from tray_app.present.documents import Document, document, range_fields, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.suggestions.findings import MISS_CAUSES
from tray_app.present.table import Cell, Column, Row, Table
from tray_app.service.features.tokens.breakdown import Breakdown


class Category(NamedTuple):
    name: str
    colour: str


# Frozen: users know a category by its colour.
CATEGORIES = {
    "system_prompt": Category(N_("System prompt"), "#5B84C4"),
    "tool_schemas.builtin": Category(N_("Tool schemas, built in"), "#7B68C8"),
    MCP_CATEGORY: Category(N_("MCP: {server}"), "#CF8A2B"),
    "skill_loading": Category(N_("Skills"), "#A368B8"),
    "memory": Category(N_("Memory"), "#9A9440"),
    "history.user": Category(N_("User history"), "#5C9A4C"),
    "history.assistant": Category(N_("Assistant history"), "#4BA085"),
    "tool_results": Category(N_("Tool results"), "#3C8F9A"),
    UNATTRIBUTED: Category(N_("Unattributed"), "#858D9A"),
    OUTPUT: Category(N_("Output"), "#C9587E"),
    REASONING: Category(N_("Reasoning"), "#C47056"),
}
LISTED_TOOLS = 4


class ShareLine(NamedTuple):
    name: str
    text: str
    fill: float | None
    """None for a line that details the one above."""
    colour: str = ""
    is_hatched: bool = False
    hint: str = ""


def category_name(category: str) -> str:
    if category.startswith(MCP_CATEGORY):
        return _(CATEGORIES[MCP_CATEGORY].name).format(
            server=one_line(category.removeprefix(MCP_CATEGORY))
        )
    return _(CATEGORIES[category].name)


def tool_results(parts: Mapping[str, Share]) -> list[tuple[str, Share]]:
    """By tool, the most tokens first."""
    return [
        (part.removeprefix(RESULT), share)
        for part, share in _largest_first(parts, _tokens).items()
        if category_of(part) == "tool_results"
    ]


def _tokens(share: Share) -> float:
    return share.tokens


def _cash(share: Share) -> float:
    return share.cost_nano


def _largest_first(shares: Mapping[str, Share], size: Callable[[Share], float]) -> dict[str, Share]:
    return {name: shares[name] for name in sorted(shares, key=lambda name: -size(shares[name]))}


def share_lines(breakdown: Breakdown, money: Money) -> list[ShareLine]:
    """By cash, or by tokens where nothing was paid for."""
    in_cash = bool(breakdown.total.cost_nano)
    size = _cash if in_cash else _tokens
    shares = _largest_first(by_category(breakdown.parts), size)
    whole = sum(map(size, shares.values())) or 1
    largest = max(map(size, shares.values()), default=0) or 1

    def text(share: Share) -> str:
        amount = money(share.cost_nano) if in_cash else formats.compact(share.tokens)
        return f"{formats.percent(100 * size(share) / whole)} · {amount}"

    lines = []
    for category, share in shares.items():
        hint = _("{n} tokens").format(n=formats.count(share.tokens)) + f" ({_exactness(category)})"
        if category == UNATTRIBUTED:
            hint += "\n" + _("Imported or cleared calls, and prompts of an unknown shape.")
        lines.append(
            ShareLine(
                name=category_name(category),
                text=text(share),
                fill=size(share) / largest,
                colour=CATEGORIES.get(category, CATEGORIES[MCP_CATEGORY]).colour,
                is_hatched=category == UNATTRIBUTED,
                hint=hint,
            )
        )
        if category == "tool_results":
            lines += [
                ShareLine(name=one_line(tool) or _("Unknown"), text=text(results), fill=None)
                for tool, results in tool_results(breakdown.parts)[:LISTED_TOOLS]
            ]
    return lines


def miss_lines(breakdown: Breakdown, money: Money) -> list[ShareLine]:
    return [
        ShareLine(_(MISS_CAUSES[cause]), f"{share.calls:,}× · {money(share.cost_nano)}", None)
        for cause, share in _largest_first(breakdown.misses, _cash).items()
    ]


def tokens_table(breakdown: Breakdown, money: Money) -> Table:
    def row(name: str, share: Share, badge: str) -> Row:
        cost = money(share.cost_nano if breakdown.total.cost_nano is not None else None)
        return Row(list(map(Cell, (name, formats.count(share.tokens), cost, badge))))

    rows = []
    for category, share in _largest_first(by_category(breakdown.parts), _tokens).items():
        rows.append(row(category_name(category), share, _exactness(category)))
        for tool, results in tool_results(breakdown.parts) if category == "tool_results" else ():
            rows.append(row("  " + (one_line(tool) or _("Unknown")), results, ""))
    total = breakdown.total
    columns = [
        Column(_("Category"), False),
        Column(_("Tokens")),
        Column(_("Cost")),
        Column("", False),
    ]
    notes = [f"{line.name}: {line.text}" for line in miss_lines(breakdown, money)]
    whole = row(
        _("Total"), Share(tokens=total.total_tokens, cost_nano=total.cost_nano or 0), _("exact")
    )
    return Table(columns, rows, whole, notes, _("No calls in this range."))


def tokens_document(breakdown: Breakdown) -> Document:
    total = breakdown.total
    priced = total.cost_nano is not None

    def fields(share: Share) -> Document:
        return {"tokens": share.tokens, "cost_usd": usd(round(share.cost_nano)) if priced else None}

    fixed = {name: Share(tokens=0, cost_nano=0) for name in CATEGORIES if name != MCP_CATEGORY}
    return document(
        **range_fields(breakdown.days),
        prompt_tokens=total.prompt_tokens,
        output_tokens=total.output_tokens,
        unpriced_tokens=total.unpriced_tokens,
        reasoning_reported=bool(total.flags & Flag.REASONING),
        categories=[
            {"id": name, **fields(share), "exact": _is_exact(name)}
            for name, share in (fixed | by_category(breakdown.parts)).items()
        ],
        tool_results=[{"tool": t or None, **fields(s)} for t, s in tool_results(breakdown.parts)],
        cache_misses=[
            {"cause": c, "calls": s.calls, **fields(s)} for c, s in breakdown.misses.items()
        ],
        rules_version=RULES_VERSION,
        rule_changes=[
            {"version": version, "reason": reason} for version, reason in RULE_CHANGES.items()
        ],
    )


def _is_exact(category: str) -> bool:
    return category in (OUTPUT, REASONING, UNATTRIBUTED)


def _exactness(category: str) -> str:
    return _("exact") if _is_exact(category) else _("estimated")
