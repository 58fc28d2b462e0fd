"""Copies numbers out of a provider's answer, whatever API shape it has."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

HERMES_USAGE_KEYS = ("input", "cache_read", "cache_write", "output", "reasoning")
LIMIT_HEADERS = ("x-ratelimit-", "anthropic-ratelimit-", "x-nous-credits-remaining-usd")
FIGURE_OR_TIME = re.compile(r"[-+:.\dTZhms]{1,40}")
CUT_REASONS = ("length", "max_tokens", "max_output_tokens")

# `timings` is llama.cpp's. Text is copied only under these keys, and only if it is one short word.
NUMBER_BLOCKS = ("usage", "timings")
ANSWER_WORDS = ("model", "service_tier", "system_fingerprint")
USAGE_WORDS = ("service_tier", "speed", "inference_geo", "traffic_type", "type")
REQUEST_WORDS = ("service_tier", "speed", "inference_geo")
WORD = re.compile(r"[\w.:/@+\[\]-]{1,128}", re.ASCII)
KEY = re.compile(r"\w{1,48}", re.ASCII)
MAX_VALUES = 96
MAX_DEPTH = 4
CHARGE_HEADER = "x-litellm-response-cost"
CHARGE = re.compile(r"\d{1,6}(\.\d{1,30})?(e-\d{1,2})?", re.ASCII)


def fields(value: Any) -> dict[str, Any]:
    """An SDK object as a mapping. Asking one for an attribute that it lacks is slow."""
    if isinstance(value, dict):
        return value
    declared = getattr(value, "__dict__", {})
    extra = getattr(value, "__pydantic_extra__", None)
    return {**declared, **extra} if extra else declared


def copy_of(response: Any, request: Any = None, headers: Any = None) -> dict[str, Any] | None:
    """What decides a call's price, by path: `usage.prompt_tokens`, `model`, `request.speed`.

    Hermes rebuilds a streamed answer and may drop its tier, so the one asked for is kept too.
    """
    answer, asked = fields(response), fields(request)
    copied: dict[str, Any] = {}
    for block in NUMBER_BLOCKS:
        _copy_numbers(answer.get(block), block, copied)
    _copy_words(answer, ANSWER_WORDS, "", copied)
    _copy_words(asked, REQUEST_WORDS, "request.", copied)
    _copy_words(fields(asked.get("extra_body")), REQUEST_WORDS, "request.", copied)
    if headers and CHARGE.fullmatch(charge := str(headers.get(CHARGE_HEADER))):
        copied["header.cost"] = float(charge)
    return copied or None


def _copy_numbers(block: Any, path: str, copied: dict[str, Any]) -> None:
    if isinstance(block, list | tuple):
        block = {str(index): item for index, item in enumerate(block[:MAX_VALUES])}
    for key, value in islice(fields(block).items(), MAX_VALUES):
        if value is None or not KEY.fullmatch(str(key)) or str(key).startswith("_"):
            continue
        if len(copied) >= MAX_VALUES:
            return
        if isinstance(value, str):
            if key in USAGE_WORDS and WORD.fullmatch(value):
                copied[f"{path}.{key}"] = value
        elif isinstance(value, int | float):
            if abs(value) < 2**63:  # also false of NaN, which is not JSON
                copied[f"{path}.{key}"] = value
        elif path.count(".") < MAX_DEPTH - 1:
            _copy_numbers(value, f"{path}.{key}", copied)


def _copy_words(
    source: dict[str, Any], keys: tuple[str, ...], prefix: str, copied: dict[str, Any]
) -> None:
    for key in keys:
        if isinstance(word := source.get(key), str) and WORD.fullmatch(word):
            copied[prefix + key] = word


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
