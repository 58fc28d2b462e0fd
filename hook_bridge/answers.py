"""Copies numbers out of a provider's answer, whatever API shape it has."""

from __future__ import annotations

import re
from typing import Any

# Journal key, and where providers put the number. The app decides what each one means.
USAGE_PATHS = (
    ("prompt", ("prompt_tokens",)),
    ("completion", ("completion_tokens",)),
    ("input", ("input_tokens",)),
    ("output", ("output_tokens",)),
    ("cached", ("prompt_tokens_details", "cached_tokens")),
    ("cached", ("input_tokens_details", "cached_tokens")),
    ("cached", ("cache_read_input_tokens",)),
    ("cached", ("prompt_cache_hit_tokens",)),
    ("written", ("prompt_tokens_details", "cache_write_tokens")),
    ("written", ("input_tokens_details", "cache_creation_tokens")),
    ("written", ("cache_creation_input_tokens",)),
    ("reasoning", ("output_tokens_details", "reasoning_tokens")),
    ("reasoning", ("completion_tokens_details", "reasoning_tokens")),
    ("cost", ("cost",)),
)
HERMES_USAGE_KEYS = ("input", "cache_read", "cache_write", "output", "reasoning")
LIMIT_HEADERS = ("x-ratelimit-", "anthropic-ratelimit-", "x-nous-credits-remaining-usd")
FIGURE_OR_TIME = re.compile(r"[-+:.\dTZhms]{1,40}")
CUT_REASONS = ("length", "max_tokens", "max_output_tokens")


def fields(value: Any) -> dict[str, Any]:
    """An SDK object as a mapping. Asking one for an attribute that it lacks is slow."""
    if isinstance(value, dict):
        return value
    declared = getattr(value, "__dict__", {})
    extra = getattr(value, "__pydantic_extra__", None)
    return {**declared, **extra} if extra else declared


def provider_usage(response: Any) -> dict[str, float] | None:
    usage = fields(fields(response).get("usage"))
    copied: dict[str, float] = {}
    for key, path in USAGE_PATHS:
        value = usage.get(path[0])
        if value is not None and len(path) == 2:
            value = fields(value).get(path[1])
        if type(value) in (int, float) and not copied.get(key):
            copied[key] = value  # type: ignore[assignment]
    if usage.get("is_byok"):
        upstream = fields(usage.get("cost_details")).get("upstream_inference_cost")
        if isinstance(upstream, int | float):
            copied["upstream_cost"] = upstream
    return copied or None


def hermes_usage(usage: Any) -> list[int] | None:
    """Hermes' own normalised counts, in the order of HERMES_USAGE_KEYS."""
    if not usage:
        return None
    return [int(usage.get(f"{key}_tokens") or 0) for key in HERMES_USAGE_KEYS]


def rate_limits(http_response: Any) -> dict[str, str]:
    headers = getattr(http_response, "headers", {}).items()
    return {
        name.lower()[:80]: value
        for name, value in headers
        if name.lower().startswith(LIMIT_HEADERS) and FIGURE_OR_TIME.fullmatch(value)
    }


def was_cut(response: Any) -> bool:
    answer = fields(response)
    choices = answer.get("choices")
    reason = fields(choices[0]).get("finish_reason") if choices else answer.get("stop_reason")
    return (reason or fields(answer.get("incomplete_details")).get("reason")) in CUT_REASONS


def requested_tools(response: Any) -> list[Any]:
    """The names of the tools that the answer asks for, as the model wrote them."""
    answer = fields(response)
    if choices := answer.get("choices"):
        calls = fields(fields(choices[0]).get("message")).get("tool_calls") or ()
        return [fields(fields(call).get("function")).get("name") for call in calls]
    blocks = map(fields, answer.get("content") or answer.get("output") or ())
    return [b.get("name") for b in blocks if b.get("type") in ("tool_use", "function_call")]
