"""What one journal record of a call counts as."""

import pytest

BUCKETS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
CACHED = {"cached": 600, "written": 300}


@pytest.mark.parametrize(
    ("api", "reported", "expected"),
    [
        ("chat_completions", {"prompt": 1000, "completion": 50, **CACHED}, [100, 600, 300, 50]),
        ("codex_responses", {"input": 1000, "output": 50, **CACHED}, [100, 600, 300, 50]),
        ("anthropic_messages", {"input": 1000, "output": 50, **CACHED}, [1000, 600, 300, 50]),
        ("anthropic_messages", {"prompt": 1000, "output": 50, **CACHED}, [100, 600, 300, 50]),
        ("chat_completions", {"prompt": 10, **CACHED}, [0, 600, 300, 0]),
        ("chat_completions", {"completion": 50}, [0, 0, 0, 50]),
        ("chat_completions", {"prompt": 0, "completion": 0}, [None] * 4),
        ("chat_completions", CACHED, [None] * 4),
    ],
)
def test_without_hermes_figures_the_providers_are_read_in_its_terms(tray, api, reported, expected):
    tray.journal().call((0, 0, 0, 0, 0), api=api, reported=reported)
    total = tray.total()
    assert [total[bucket] for bucket in BUCKETS] == expected


@pytest.mark.parametrize(
    ("usage", "reported", "expected"),
    [
        ((9, 0, 0, 50, 0), None, None),
        ((9, 0, 0, 50, 0), {"prompt": 9}, None),
        ((9, 0, 0, 50, 0), {"reasoning": 0}, 0),
        ((9, 0, 0, 50, 0), {"reasoning": 30}, 30),
        ((9, 0, 0, 50, 20), {"reasoning": 30}, 20),
        (None, {"completion": 50, "reasoning": 30}, 30),
        (None, {"completion": 50}, None),
    ],
)
def test_reasoning_is_known_only_where_someone_counted_it(tray, usage, reported, expected):
    tray.journal().call(usage, reported=reported)
    assert tray.total()["reasoning_tokens"] == expected


@pytest.mark.parametrize(
    ("reported", "billed_usd", "cost_usd"),
    [
        ({"cost": 0.25, "upstream_cost": 0.5}, 0.75, 0.75),
        ({"cost": 100_000}, 100_000, 100_000),
        ({"cost": 100_001}, 0, 0.0088),
        ({"cost": 1, "upstream_cost": 100_000}, 0, 0.0088),
        ({"cost": -1}, 0, 0.0088),
        ({"cost": 0}, 0, 0),
    ],
)
def test_a_charge_includes_the_upstream_one_and_is_ignored_if_absurd(
    tray, reported, billed_usd, cost_usd
):
    tray.journal().call(reported=reported)
    total = tray.total()
    assert (total["billed_usd"], total["cost_usd"]) == (billed_usd, cost_usd)


@pytest.mark.parametrize(("output", "calls"), [(10**8, 1), (10**8 + 1, 0), (-1, 0)])
def test_a_call_with_absurd_tokens_is_set_aside(tray, output, calls):
    tray.journal().call((0, 0, 0, output, 0))
    assert tray.total()["calls"] == calls


@pytest.mark.parametrize(("fields", "calls"), [({}, 2), ({"booked": True}, 1)])
def test_a_cut_answer_is_in_hermes_totals_only_if_the_bridge_says_so(tray, fields, calls):
    tray.journal().call(outcome="cut", **fields)
    tray.state().book()
    assert tray.total()["calls"] == calls
