"""A provider's usage block, as the bridge copied it: a flat mapping of paths to values."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.usage import Route, Usage
from tray_app.hermes.records import MAX_CALL_TOKENS

Block = Mapping[str, bool | int | float | str]

UNKNOWN_SHAPE, WRONG_SUM = PROBLEMS = ("unknown_usage", "inconsistent_usage")
MAX_CHARGE_USD = 10**5
TICKS_PER_USD = 10**10

# Each count, and the paths under `usage.` at which providers put it.
_PATHS = {
    "prompt": ("prompt_tokens",),
    "input": ("input_tokens",),
    "output": ("completion_tokens", "output_tokens"),
    "total": ("total_tokens",),
    "cache_read": (
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "prompt_token_details.cached_tokens",
        "cache_read_input_tokens",
        "cache_read_tokens",
        "prompt_cache_hit_tokens",
        "cached_tokens",
        "cached_prompt_tokens",
        "num_cached_tokens",
    ),
    "cache_write": (
        "prompt_tokens_details.cache_write_tokens",
        "prompt_tokens_details.cache_creation_tokens",
        "prompt_tokens_details.cache_creation_input_tokens",
        "input_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_creation_tokens",
        "cache_creation_input_tokens",
        "cache_creation_tokens",
        "cache_write_tokens",
    ),
    "reasoning": (
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "output_tokens_details.thinking_tokens",
        "reasoning_tokens",
    ),
}
_COUNT_AT = {f"usage.{path}": name for name, paths in _PATHS.items() for path in paths}
# OpenRouter and LiteLLM, Perplexity, DeepInfra.
_CHARGE_PATHS = ("usage.cost", "usage.cost.total_cost", "usage.estimated_cost")
_UPSTREAM = "usage.cost_details.upstream_inference_cost"
_TICKS, _HEADER = "usage.cost_in_usd_ticks", "header.cost"
_MONEY_PATHS = (*_CHARGE_PATHS, _UPSTREAM, _TICKS, _HEADER)
_STANDARD_TIERS = ("default", "standard", "standard_only", "auto", "normal", "on_demand")
_NUMBERS = (int, float)
_NO_REGION = ("global", "not_available")
# Ollama, llama.cpp, vLLM.
_LOCAL_FINGERPRINT = re.compile(r"fp_ollama|b\d+-[0-9a-f]+|vllm-.+")


class Tokens(NamedTuple):
    usage: Usage | None
    reasoning_tokens: int | None = None
    """None where the block does not tell."""
    is_whole: bool = False
    """Both the prompt and the output are stated, and the numbers add up."""
    problem: str = ""


class Serving(NamedTuple):
    model: str
    tier: str
    """Empty for the standard one."""
    region: str
    is_local_runtime: bool


def tokens_in(block: Block, api: str, route: Route) -> Tokens:
    if not block:
        return Tokens(None)
    counts: dict[str, int] = {}
    for path, value in block.items():
        if name := _COUNT_AT.get(path):
            if isinstance(value, (str, bool)) or not 0 <= value <= MAX_CALL_TOKENS:
                return Tokens(None, problem=WRONG_SUM)
            # A gateway that speaks several APIs fills the names that it does not use with 0.
            counts[name] = counts.get(name) or int(value)
    prompt = counts.get("prompt") or counts.get("input", counts.get("prompt"))
    output, reasoning = counts.get("output"), counts.get("reasoning")
    problem = UNKNOWN_SHAPE if None in (prompt, output) and _has_unread_counts(block) else ""
    if prompt is None and output is None:
        return Tokens(None, reasoning, problem=problem)
    is_whole = prompt is not None and output is not None
    prompt, output = prompt or 0, output or 0
    read, written = counts.get("cache_read", 0), counts.get("cache_write", 0)
    cached, total = read + written, counts.get("total", 0)

    beyond = total - prompt - output if total else 0
    is_cache_apart = not counts.get("prompt") and _is_anthropic(block, api)
    if cached and (beyond in (cached, cached + (reasoning or 0))) and beyond != reasoning:
        is_cache_apart, beyond = True, beyond - cached
    if total and not reasoning and beyond >= 0 and _is_gemini(block, route):
        reasoning = beyond
    if reasoning and (beyond == reasoning or (not total and reasoning > output)):
        output, beyond = output + reasoning, 0
    fresh = prompt if is_cache_apart else prompt - cached
    if is_whole and (beyond or fresh < 0):
        is_whole, problem = False, WRONG_SUM
    usage = Usage(
        input_tokens=max(0, fresh),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=output,
        reasoning_tokens=min(reasoning or 0, output),
    )
    return Tokens(usage, reasoning, is_whole=is_whole, problem=problem)


def _has_unread_counts(block: Block) -> bool:
    return any(
        path.startswith("usage.") and "cost" not in path and _COUNT_AT.get(path, "total") == "total"
        for path in block
        if _number(block, path)
    )


def _is_anthropic(block: Block, api: str) -> bool:
    """Anthropic's input leaves out cached tokens; every other API's prompt includes them."""
    return api == "anthropic_messages" or (
        "usage.cache_read_input_tokens" in block
        and "usage.input_tokens_details.cached_tokens" not in block
    )


def _is_gemini(block: Block, route: Route) -> bool:
    """Gemini's thinking may show only in the total."""
    return route.drops_thinking or "gemini" in f"{route.model} {_word(block, 'model')}".lower()


def charge_nano_in(block: Block, route: Route) -> int | None:
    if block.keys().isdisjoint(_MONEY_PATHS):
        return None
    usd = next((n for path in _CHARGE_PATHS if (n := _number(block, path)) is not None), None)
    upstream = _number(block, _UPSTREAM)
    if (ticks := _number(block, _TICKS)) is not None:
        usd = ticks / TICKS_PER_USD
    elif upstream and (usd is None or _is_nous(route)):
        usd = upstream
    elif upstream and usd is not None and block.get("usage.is_byok"):
        # With the user's own key, OpenRouter reports its fee and the provider's charge apart.
        usd += upstream
    if usd is None:
        # LiteLLM's header reads 0 where it has no price, or has yet to see the end of a stream.
        usd = _number(block, _HEADER) or None
    return round(usd * NANO_PER_USD) if usd is not None and 0 <= usd <= MAX_CHARGE_USD else None


def _is_nous(route: Route) -> bool:
    return route.provider == "nous" or route.host.endswith(".nousresearch.com")


def serving_in(block: Block) -> Serving:
    words = tuple(item for item in block.items() if isinstance(item[1], str))
    return _serving(words, has_timings="timings.predicted_ms" in block)


@lru_cache(maxsize=256)
def _serving(words: tuple[tuple[str, Any], ...], *, has_timings: bool) -> Serving:
    """What the answer says comes before what the request asked for."""
    block = dict(words)
    speed = _word(block, "usage.speed", "request.speed")
    tier = _word(
        block, "service_tier", "usage.service_tier", "usage.traffic_type", "request.service_tier"
    )
    fingerprint = _word(block, "system_fingerprint")
    # Of a streamed answer, Hermes keeps only the model's name.
    is_weights_file = _word(block, "model").lower().endswith(".gguf")
    return Serving(
        model=_word(block, "model"),
        tier=tier_named(speed) or tier_named(tier),
        region=region_named(_word(block, "usage.inference_geo", "request.inference_geo")),
        is_local_runtime=has_timings
        or is_weights_file
        or bool(_LOCAL_FINGERPRINT.fullmatch(fingerprint)),
    )


def tier_named(name: str) -> str:
    # Vertex writes ON_DEMAND_PRIORITY.
    name = name.lower().removeprefix("on_demand_")
    return "" if name in _STANDARD_TIERS else name


def region_named(name: str) -> str:
    return "" if name.lower() in _NO_REGION else name.lower()


def has_long_cache(block: Block) -> bool | None:
    """Whether most cache writes last an hour. None where the block does not tell."""
    hour = _number(block, "usage.cache_creation.ephemeral_1h_input_tokens") or 0
    brief = _number(block, "usage.cache_creation.ephemeral_5m_input_tokens") or 0
    return hour >= brief if hour or brief else None


def _word(block: Block, *paths: str) -> str:
    for path in paths:
        if isinstance(value := block.get(path), str):
            return value
    return ""


def _number(block: Block, path: str) -> float | None:
    value: Any = block.get(path)
    return value if type(value) in _NUMBERS else None
