"""All that an AI is shown: sums over the last 7 days, by target. No content, path or session id."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from tray_app.domain.days import start_of
from tray_app.domain.price import NANO_PER_USD
from tray_app.domain.tokens.categories import MCP, TOOLSET, category_of, schema_part
from tray_app.domain.tokens.spending import SplitCall
from tray_app.domain.tokens.suggestion import PerSession
from tray_app.domain.usage import MAIN, REVIEW
from tray_app.ledger.read import prompts
from tray_app.service.advice.detect import load_week
from tray_app.service.advice.split_calls import mcp_servers
from tray_app.service.workspace import Workspace

MOST_TARGETS = 40
_BY_CATEGORY = {
    "system_prompt": "system:prompt",
    "skill_loading": "system:prompt",
    "tool_results": "results:tools",
    "reasoning": "output:reasoning",
}


class Aggregates(NamedTuple):
    totals: dict[str, float]
    targets: dict[str, dict[str, float]]
    """Named as the detectors' fingerprints are, so that both versions of a finding are one."""

    def document(self) -> dict[str, Any]:
        return self._asdict()


def aggregates(workspace: Workspace) -> tuple[Aggregates, PerSession]:
    week, totals = load_week(workspace)
    sums: dict[str, Counter[str]] = {}

    def add(target: str, **figures: float) -> None:
        sums.setdefault(target, Counter()).update(figures)

    for part, tokens in week.spending.tokens.items():
        is_optional = part.startswith((MCP, TOOLSET)) and part != TOOLSET
        target = (
            part.removeprefix("schemas:") if is_optional else _BY_CATEGORY.get(category_of(part))
        )
        if target and tokens:
            extra = {"runs": 0} if is_optional else {}
            add(
                target,
                tokens=tokens,
                cost_usd=week.spending.cost_nano[part] / NANO_PER_USD,
                **extra,
            )
    servers, since = mcp_servers(workspace), start_of(workspace.days("7d").first)
    for tool, runs in prompts.tool_runs(workspace.ledger.db, since).items():
        if (target := schema_part(tool, servers).removeprefix("schemas:")) in sums:
            add(target, runs=runs)
    for call in (*week.calls, *week.side_calls):
        entry = call.entry
        for target in _targets_of(call, week.routes[entry.route].model):
            cost_usd = entry.cost_nano / NANO_PER_USD
            add(target, tokens=entry.usage.total_tokens, cost_usd=cost_usd, calls=entry.calls)
        if entry.purpose == MAIN and (missed := call.split.missed_tokens(entry)):
            cost_usd = call.miss_cost_nano() / NANO_PER_USD
            add(f"miss:{call.split.miss_cause(entry)}", tokens=missed, cost_usd=cost_usd, calls=1)
    largest = sorted(sums, key=lambda target: (-sums[target]["cost_usd"], -sums[target]["tokens"]))
    targets = {
        target: {name: round(value, 2) for name, value in sums[target].items()}
        | {"pct_of_tokens": round(100 * sums[target]["tokens"] / max(1, totals.tokens), 1)}
        for target in largest[:MOST_TARGETS]
    }
    overall = {
        "days": 7,
        "sessions": totals.sessions,
        "calls": len(week.calls),
        "tokens": totals.tokens,
    }
    return Aggregates(
        {**overall, "cost_usd": round(totals.cost_nano / NANO_PER_USD, 2)}, targets
    ), totals


def _targets_of(call: SplitCall, model: str) -> Iterable[str]:
    yield f"model:{model}"
    if call.job:
        yield f"job:{call.job}"
    if call.entry.purpose != MAIN:
        yield "side:reviews" if call.entry.purpose == REVIEW else "side:tasks"
