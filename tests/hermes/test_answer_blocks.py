"""Our reading of usage blocks beside that of genai-prices, which shares no code with it."""

import pytest
from genai_prices import extract_usage

from hook_bridge.answers import copy_of
from tray_app.domain.usage import Route
from tray_app.hermes.answers.block import tokens_in

CHAT = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
CACHED = {"prompt_tokens_details": {"cached_tokens": 600}}
RESPONSES = {"input_tokens": 1000, "output_tokens": 50}
MESSAGES = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 300}


@pytest.mark.parametrize(
    ("provider", "flavor", "model", "usage"),
    [
        ("openai", "chat", "gpt-5.4", CHAT | CACHED),
        (
            "openai",
            "responses",
            "gpt-5.6-terra",
            RESPONSES | {"input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}},
        ),
        ("anthropic", "default", "claude-sonnet-4-6", RESPONSES | MESSAGES),
        ("deepseek", "chat", "deepseek-v4-pro", CHAT | CACHED | {"prompt_cache_hit_tokens": 600}),
        (
            "openrouter",
            "chat",
            "openai/gpt-5.4",
            CHAT | {"prompt_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300}},
        ),
        (
            "x-ai",
            "chat",
            "grok-4.3",
            CHAT | {"completion_tokens_details": {"reasoning_tokens": 400}, "total_tokens": 1450},
        ),
    ],
)
def test_counts_agree_with_genai_prices(provider, flavor, model, usage):
    answer = {"model": model, "usage": usage}
    theirs = extract_usage(answer, provider_id=provider, api_flavor=flavor).usage
    ours = tokens_in(copy_of(answer), "", Route(provider, "", model)).usage
    assert ours.prompt_tokens == theirs.input_tokens
    assert ours.cache_read_tokens == (theirs.cache_read_tokens or 0)
    assert ours.cache_write_tokens == (theirs.cache_write_tokens or 0)
    assert ours.output_tokens == theirs.output_tokens


def test_a_total_shows_that_a_gateway_counts_the_cache_beside_the_prompt():
    answer = {"usage": CHAT | MESSAGES | {"total_tokens": 1950}}
    tokens = tokens_in(copy_of(answer), "chat_completions", Route("custom", "", "m"))
    assert (tokens.usage, tokens.is_whole) == ((1000, 600, 300, 50, 0), True)
