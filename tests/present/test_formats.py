import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray_app.domain.i18n import use_language
from tray_app.present import axes, formats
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


def money_in(code, per_usd=1.0):
    return formats.Money(Settings({"currency.code": code, "currency.per_usd": per_usd}))


@pytest.mark.parametrize(
    ("code", "amount", "text"),
    [
        ("JPY", 1234.56, "¥1,235"),
        ("JPY", 0, "¥0"),
        ("JPY", 0.5, "<¥1"),
        ("JPY", -0.01, "−<¥1"),
        ("KRW", 7.25, "₩7"),
        ("KWD", 1.5, "KWD 1.500"),
        ("KWD", 0.0004, "KWD 0.0004"),
        ("CNY", 7.2, "CN¥7.20"),
        ("BRL", 3, "R$3.00"),
        ("XYZ", 3, "XYZ 3.00"),
    ],
)
def test_each_currency_has_its_own_symbol_and_decimals(code, amount, text):
    assert money_in(code)(round(amount * 1e9)) == text


@given(st.sampled_from(["EUR", "JPY", "KWD", "CLF"]), st.floats(1e-9, 1e7), st.integers(1, 10**16))
def test_a_cost_never_reads_as_nothing_in_any_currency(code, per_usd, nano):
    money = money_in(code, per_usd)
    assert set(money(nano)) & set("123456789") and set(money.rough(nano)) & set("123456789")


def test_an_axis_has_whole_yen_and_no_second_zero():
    def labels(top, money):
        return [text for _height, text in axes.money_axis(top, money).ticks]

    assert labels(1.2, money_in("JPY")) == ["¥0", "¥1", "¥2", "¥3"]
    assert labels(4e-7, DOLLARS) == ["$0", "$0.0000002", "$0.0000004"]


def test_dates_and_symbols_follow_the_language(tmp_path):
    day = date(2026, 12, 1).toordinal()
    use_language("en", tmp_path)
    assert (formats.day(day), formats.day(day, with_year=True)) == ("Dec 1", "Dec 1, 2026")
    use_language("zh_CN", tmp_path)
    chinese = [formats.day(day, with_year=True), money_in("CNY")(10**9), DOLLARS(10**9)]
    use_language("en", tmp_path)
    assert chinese == ["2026年12月1日", "¥1.00", "US$1.00"]


def test_a_figure_of_any_size_can_be_written():
    assert formats.tps(2.0**100) == "1,267,650,600,228,229,401,496,703,205,376.0"


def test_the_report_command_starts_without_babel():
    program = "import sys, tray_app.cli.main, tray_app.cli.commands.report; print(*sys.modules)"
    assert "babel" not in subprocess.check_output([sys.executable, "-c", program], text=True)
