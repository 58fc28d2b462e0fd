import pytest

from tray_app.domain.explain.cause import PromptBar
from tray_app.present.formats import Money
from tray_app.present.sessions.prompt_plot import prompt_plot

CALL = PromptBar(
    at=0,
    turn=1,
    system_tokens=100,
    schema_tokens=200,
    conversation_tokens=30,
    result_tokens=0,
    unattributed_tokens=0,
    cost_nano=None,
    cache_miss="",
    is_compressed=False,
)


@pytest.fixture
def money(tray):
    return Money(tray.workspace().settings)


def test_the_groups_stack_to_the_prompt_and_empty_ones_are_left_out(money):
    shown = prompt_plot([CALL, CALL._replace(turn=2, result_tokens=5)], money)
    assert [(one.name, one.base[1], one.y[1]) for one in shown.plot.series] == [
        ("System and skills", 0, 100),
        ("Tool schemas", 100, 200),
        ("Conversation", 300, 30),
        ("Tool results", 330, 5),
    ]
    assert [(turn.number, turn.left, turn.right) for turn in shown.turns] == [(1, 0, 1), (2, 1, 2)]


def test_five_thousand_calls_share_bars_and_lose_no_peak_or_mark(money):
    calls = [CALL._replace(turn=n // 50 + 1) for n in range(5000)]
    calls[1234] = calls[1234]._replace(result_tokens=9000)
    calls[2000] = calls[2000]._replace(cache_miss="expired")
    calls[4999] = calls[4999]._replace(is_compressed=True)
    shown = prompt_plot(calls, money)
    assert len(shown.plot.readouts) <= 400
    assert max(shown.plot.series[-1].y) == 9000
    assert "Call 1,235: 9,330 prompt tokens" in [one.lines[0] for one in shown.plot.readouts]
    assert [(mark.label, mark.x) for mark in shown.marks] == [
        ("cache miss", pytest.approx(2000, abs=13)),
        ("compressed", pytest.approx(4999, abs=13)),
    ]
    assert "cache miss" in shown.plot.readouts[shown.first_misses[41]].lines
