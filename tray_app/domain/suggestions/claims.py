"""Checks an AI's suggestion against the ledger's figures. No score can overrule these checks."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from tray_app.domain.suggestions.releases import for_release
from tray_app.domain.suggestions.suggestion import Origin
from tray_app.domain.tokens.categories import OPTIONAL_TOOLSETS

RUBRIC = {
    "evidence": 3,
    "specific_plan": 2,
    "credible_saving": 2,
    "risk_stated": 2,
    "not_duplicate": 1,
}
PASS_MARK = 6
_WORD = r"[\w./:@-]+"
# Only what is known to change Hermes' requests.
COMMANDS = (
    rf"tools disable (?P<toolset>{'|'.join(OPTIONAL_TOOLSETS)})( --platform \w+)?",
    r"config set mcp_servers\.(?P<mcp>[\w-]+)\.enabled false",
    r"config set tools\.tool_search\.enabled on",
    r"config set prompt_caching\.cache_ttl (1h|5m)",
    r"config set auxiliary\.title_generation\.enabled false",
    rf"config set (auxiliary\.(compression|title_generation)\.model|delegation\.model) {_WORD}",
    rf"config set model\.default {_WORD}",
    r"config set (skills\.creation_nudge_interval|memory\.nudge_interval) \d+( --force)?",
    r"config set (agent\.max_turns|tool_output\.max_bytes|file_read_max_chars) \d+",
    r"config set agent\.reasoning_effort (low|medium)( --force)?",
    r"skills config",
    r"cron edit (?P<job>\w+) --schedule \"[\w */,-]+\"",
)
_FIGURE = re.compile(r"(?<![\w.])(\d[\d,]*(?:\.(\d+))?)\s?(k\b|M\b|million\b|thousand\b)?")
_SCALES = {"k": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6}
_SHELL = re.compile(
    r"https?://|[|`]|&&|\$\(|\b(sudo|curl|wget|rm)\s|\bhermes (config|tools|mcp|skills|cron)\b"
)
Figures = Mapping[str, float]


class Claim(NamedTuple):
    target: str
    title: str
    evidence: str
    savings_tokens_per_week: int
    savings_usd_per_week: float
    risk: str
    plan: str
    commands: tuple[str, ...] = ()


def refutation(claim: Claim, targets: Mapping[str, Figures], totals: Figures) -> str | None:
    """`target`, `figure`, `saving` or `plan`: the first check that the claim fails."""
    figures = targets.get(claim.target)
    if figures is None:
        return "target"
    if figures.get("runs") and re.search(
        r"never|unused|not used|从未|未使用", claim.title + claim.evidence, re.I
    ):
        return "figure"
    text = f"{claim.title} {claim.evidence}"
    for name in targets:
        text = re.sub(rf"(?<!\w){re.escape(name.partition(':')[2])}(?!\w)", " ", text)
    known = (
        *figures.values(),
        *totals.values(),
        claim.savings_tokens_per_week,
        claim.savings_usd_per_week,
    )
    for digits, decimals, suffix in _FIGURE.findall(text):
        scale = _SCALES.get(suffix, 1)
        cited, rounding = float(digits.replace(",", "")) * scale, scale / 2 / 10 ** len(decimals)
        if not any(abs(cited - value) <= max(rounding, 0.01 * value) for value in known):
            return "figure"
    if not 0 <= claim.savings_tokens_per_week <= figures["tokens"] * 1.01:
        return "saving"
    if not 0 <= claim.savings_usd_per_week <= figures["cost_usd"] * 1.01 + 0.005:
        return "saving"
    if _SHELL.search(claim.plan) or not all(_works(c, claim.target) for c in claim.commands):
        return "plan"
    return None


def _works(command: str, target: str) -> bool:
    for pattern in COMMANDS:
        if match := re.fullmatch(rf"hermes (-p [\w-]+ )?{pattern}", command.strip()):
            return all(f"{kind}:{name}" == target for kind, name in match.groupdict().items())
    return False


def as_installed(claim: Claim, origins: Collection[Origin]) -> Claim | None:
    """With its commands as the user's Hermes takes them. None if it would refuse one."""
    commands = []
    for command in map(str.strip, claim.commands):
        named = re.match(r"hermes -p (\S+) ", command)
        concerned = [one for one in origins if not named or one.profile == named[1]]
        forms = [for_release(command, origin.hermes) for origin in concerned]
        if not forms or None in forms:
            return None
        commands.append(min(filter(None, forms), key=len))
    return claim._replace(commands=tuple(commands))
