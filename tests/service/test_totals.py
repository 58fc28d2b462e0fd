"""What each kind of call adds to a total, and which figures it leaves unknown."""

import pytest

from tests.rigs.sources import NOON, A

PLAN, LOCAL = {"provider": "openai-codex"}, {"model": "llama", "endpoint": "localhost:11434"}
PLAIN = {
    "calls": 1,
    "failed_calls": 0,
    "calls_without_usage": 0,
    "imported_calls": 0,
    "output_tokens": 500,
    "unpriced_tokens": 0,
    "cost_usd": 0.0088,
    "billed_usd": 0,
    "list_usd": 0.0088,
    "plan_list_usd": 0,
    "cache_savings_usd": 0.0162,
    "cache_hit_pct": 90,
    "at_least": False,
    "approximate": False,
}
NO_RATES = {"list_usd": None, "cache_savings_usd": None}
NO_USAGE = {
    **NO_RATES,
    "calls_without_usage": 1,
    "output_tokens": None,
    "cache_hit_pct": None,
    "at_least": True,
}
KINDS = {
    "metered": ({}, {}),
    "billed": ({"reported": {"cost": 0.03}}, {"cost_usd": 0.03, "billed_usd": 0.03}),
    "plan": (PLAN, {"cost_usd": 0, "plan_list_usd": 0.0088, "cache_savings_usd": None}),
    "local": (LOCAL, {**NO_RATES, "cost_usd": 0}),
    "unpriced": ({"model": "mystery"}, {**NO_RATES, "cost_usd": None, "unpriced_tokens": 10_500}),
    "no usage": ({"usage": None}, {**NO_USAGE, "cost_usd": None}),
    "no usage, local": ({"usage": None, **LOCAL}, {**NO_USAGE, "cost_usd": 0}),
    "no usage, billed": (
        {"usage": None, "reported": {"cost": 0.03}},
        {**NO_USAGE, "cost_usd": 0.03, "billed_usd": 0.03},
    ),
    "refused": (
        {"outcome": "error", "model": "mystery"},
        {
            "failed_calls": 1,
            "output_tokens": 0,
            "cost_usd": 0,
            "list_usd": 0,
            "cache_savings_usd": 0,
            "cache_hit_pct": None,
        },
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_the_total_of_one_call(tray, kind):
    call, differences = KINDS[kind]
    tray.journal().call(**call)
    total = tray.total()
    (listed,) = tray("sessions", "s1")["calls"]
    for figures in (total, listed):
        assert {name: figures[name] for name in PLAIN} == PLAIN | differences


def test_the_total_of_no_calls_is_zero_throughout(tray):
    total = tray.total()
    assert total["reasoning_tokens"] == 0
    assert {name: total[name] for name in PLAIN} == dict.fromkeys(PLAIN, 0) | {
        "cache_hit_pct": None
    }


def test_a_sum_of_calls_is_priced_at_the_tier_of_its_average_prompt(tray):
    route = {"model": "gpt-5.4", "provider": "openai-api", "url": "https://api.openai.com/v1"}
    state = tray.state()
    state.book((400_000, 0, 0, 0, 0), session="one", calls=1, **route)
    state.book((400_000, 0, 0, 0, 0), session="two", calls=2, **route)
    assert tray.by("session") == {"one": 2, "two": 1}
    assert tray.by("session", "imported_calls") == {"one": 1, "two": 2}
    tray("rates", "set", "--provider", "openai-api", "--kind", "plan", "--reprice")
    assert tray.by("session", "plan_list_usd") == {"one": 2, "two": 1}


@pytest.mark.parametrize(
    ("calls", "approximate"),
    [([{}], False), ([{}, {}], True), ([{"reported": {"cost": 1}}] * 2, False)],
)
def test_cleared_calls_priced_anew_as_a_sum_are_approximate(tray, calls, approximate):
    journal = tray.journal()
    for call in calls:
        journal.call(**call)
    journal.call(at=NOON + 1, session="later")
    tray("clear-history", "--yes")
    tray("rates", "set", "--model", "house", "--input", 1, "--output", 1, "--reprice")
    assert tray.total()["approximate"] == approximate


def test_a_sessions_average_speed_counts_timed_calls_only(tray):
    journal = tray.journal()
    journal.call(None, outcome="error")
    assert tray("status")["session"]["session_avg_tps"] is None
    journal.call(A, NOON + 1)
    journal.call(A, NOON + 2, duration_ms=None)
    assert tray("status")["session"]["session_avg_tps"] == 50
