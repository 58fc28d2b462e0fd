import random
from decimal import Decimal

import pytest

from tray_app.present.formats import Money
from tray_app.present.statement.names import told_apart, without_paths
from tray_app.present.statement.rounding import amounts, percents
from tray_app.system.settings_file import Settings

DOLLARS = Money(Settings({}))


def number(text):
    return Decimal(0 if text[0] in "<—" else text.strip("$%").replace(",", ""))


def test_rounded_rows_add_up_and_each_is_within_a_cent():
    chance = random.Random(1)
    for _ in range(300):
        parts = [
            chance.randrange(10 ** chance.randint(1, 12)) for _ in range(chance.randint(1, 30))
        ]
        rows = list(map(number, amounts(parts, DOLLARS)))
        assert sum(rows) == number(amounts([sum(parts)], DOLLARS)[0])
        for row, nano in zip(rows, parts, strict=True):
            assert abs(row - Decimal(nano) / 10**9) < Decimal("0.015")
        assert sum(map(number, percents(parts))) == (100 if any(parts) else 0)


def test_unknown_nothing_and_very_little_read_differently():
    assert amounts([10**9, 1, 0, None], DOLLARS) == ["$1.00", "<$0.01", "$0.00", "—"]
    assert percents([10**9, 1, 0, None]) == ["100%", "<1%", "0%", "—"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/Users/Some One/models/qwen.gguf", "qwen.gguf"),
        (r"C:\Users\me\qwen.gguf", "qwen.gguf"),
        (r"\\nas\share\qwen.gguf", "qwen.gguf"),
        ("~/m/qwen.gguf", "qwen.gguf"),
        ("../m/qwen.gguf", "qwen.gguf"),
        ("Fix /srv/client/app.py today", "Fix …app.py today"),
        ("检查/srv/client/app.py", "检查…app.py"),
        ("anthropic/claude-haiku-4.5", "anthropic/claude-haiku-4.5"),
        ("accounts/fireworks/models/k2", "accounts/fireworks/models/k2"),
        ("One / Two", "One / Two"),
        ("输入/输出", "输入/输出"),
        ("/", "/"),
    ],
)
def test_paths_lose_their_folders(text, shown):
    assert without_paths(text) == shown


def test_a_numbered_namesake_never_takes_another_name():
    assert told_apart(["api", "api (1)", "api", "web"]) == ["api (2)", "api (1)", "api (3)", "web"]
