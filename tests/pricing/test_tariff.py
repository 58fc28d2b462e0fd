"""Reading a catalogue's rates, and choosing among them."""

import pytest

from tray_app.pricing.tariff import Period, Tariff, Tier, tiers_from_models_dev


def flat(start, input_usd=1, output_usd=2):
    return Period(start=start, tiers=(Tier(above_tokens=0, input=input_usd, output=output_usd),))


def upper(size, input_usd):
    return {"tier": {"size": size}, "input": input_usd, "output": 9}


@pytest.mark.parametrize(("prompt", "input_usd"), [(100, 1), (101, 2), (200, 2), (201, 3)])
def test_a_tier_begins_above_its_threshold_in_whatever_order_it_is_listed(prompt, input_usd):
    listed = [upper(200, 3), "junk", {"tier": 5}, upper(None, 7), upper(100, 2)]
    tiers = tiers_from_models_dev({"input": 1, "output": 9, "tiers": listed})
    assert [tier.above_tokens for tier in tiers] == [0, 100, 200]
    assert Period(start=0, tiers=tiers).tier_for(prompt).input == input_usd


@pytest.mark.parametrize(
    ("cost", "is_a_price"),
    [
        ({"input": 0, "output": 10_000}, True),
        ({"input": -0.5, "output": 1}, False),
        ({"input": 1, "output": 10_001}, False),
        ({"input": 1, "output": 1, "cache_read": "nan"}, False),
        ({"input": 1}, False),
        ({"input": "cheap", "output": 1}, False),
        (None, False),
    ],
)
def test_missing_or_absurd_rates_are_no_price(cost, is_a_price):
    assert bool(tiers_from_models_dev(cost)) == is_a_price


@pytest.mark.parametrize(("at", "start"), [(5, 10), (19, 10), (20, 20), (30, 30)])
def test_a_period_holds_from_its_start_and_the_first_also_before(at, start):
    tariff = Tariff(source="test", as_of="", periods=(flat(10), flat(20), flat(30)))
    assert tariff.period_at(at).start == start


def test_two_periods_differ_if_either_rate_does():
    others = (flat(9), flat(0, input_usd=1.01), flat(0, output_usd=1.99), flat(0, 2, 1))
    assert [flat(0).same_base(other) for other in others] == [True, False, False, False]


@pytest.mark.parametrize(("rates", "is_free"), [((0, 0), True), ((0, 1), False), ((1, 0), False)])
def test_a_model_is_free_if_both_its_latest_rates_are_nothing(rates, is_free):
    tariff = Tariff(source="test", as_of="", periods=(flat(10), flat(20), flat(30, *rates)))
    assert tariff.is_free_now == is_free


def test_a_rate_is_kept_to_a_millionth_of_a_dollar():
    (tier,) = tiers_from_models_dev({"input": 0.1234561, "output": 1})
    assert tier.input == 0.123456
