import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray_app.present import formats
from tray_app.present.meter.icon import _cost, three_characters
from tray_app.system.settings_file import Settings

DOLLARS = formats.Money(Settings({}))


@pytest.mark.parametrize(
    ("usd", "text"),
    [
        (0, "$0.00"),
        (1e-9, "<$0.0001"),
        (0.0004, "$0.0004"),
        (0.05, "$0.05"),
        (1234.5, "$1,234.50"),
        (-0.0015, "−$0.0015"),
    ],
)
def test_money(usd, text):
    assert DOLLARS(round(usd * 1e9)) == text


@given(st.integers(1, 10**16))
def test_an_icon_has_at_most_three_characters_and_a_cost_never_reads_as_nothing(number):
    assert len(three_characters(number / 7)) <= 3 >= len(_cost(number, DOLLARS))
    assert _cost(number, DOLLARS) != "$0" and DOLLARS(number) != "$0.00"


def test_rounding_carries_into_the_next_unit():
    assert (formats.compact(999_700), formats.span(3599.7), formats.percent(99.7)) == (
        "1M",
        "1 h 0 min",
        ">99%",
    )
