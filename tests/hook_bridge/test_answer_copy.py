from types import SimpleNamespace

from hook_bridge.answers import MAX_VALUES, copy_of


def test_every_number_of_the_usage_block_is_copied_by_its_path():
    usage = SimpleNamespace(
        prompt_tokens=9, is_byok=True, speed="fast", none=None, new={"steps": [{"tokens": 2.5}]}
    )
    answer = SimpleNamespace(usage=usage, model="a/b:c[1m]", timings={"predicted_ms": 4}, created=1)
    request = {"service_tier": "flex", "extra_body": {"speed": "fast"}, "max_tokens": 5}
    assert copy_of(answer, request, {"x-litellm-response-cost": "1.5e-05"}) == {
        "usage.prompt_tokens": 9,
        "usage.is_byok": True,
        "usage.speed": "fast",
        "usage.new.steps.0.tokens": 2.5,
        "timings.predicted_ms": 4,
        "model": "a/b:c[1m]",
        "request.service_tier": "flex",
        "request.speed": "fast",
        "header.cost": 0.000015,
    }


def test_no_text_but_short_words_under_known_keys_is_copied():
    usage = {"note": "secret", "speed": "a secret plan", "a secret": 1, "cost": float("nan")}
    answer = {"usage": usage, "model": "x" * 200, "content": "secret", "service_tier": ["secret"]}
    assert copy_of(answer, {"messages": "secret"}, {"x-litellm-response-cost": "secret"}) is None


def test_a_huge_or_circular_block_is_cut_short():
    usage = {f"n{number}": number for number in range(10_000)}
    assert len(copy_of({"usage": usage})) == MAX_VALUES
    circle = {}
    circle["again"] = circle
    assert copy_of({"usage": circle}) is None
