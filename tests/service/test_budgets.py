import pytest

from tests.rigs.sources import DAY, NOON, utc
from tests.rigs.spending import dollars, kinds
from tray_app.ledger.alerts import stored_alerts


@pytest.fixture(autouse=True)
def only_budgets_alert(tray):
    """Dollars that are spent in one call also look like a runaway."""
    tray("config", "set", "alerts.runaways", "false")


def test_a_budget_warns_once_and_alerts_once_and_re_arms_the_next_day(tray):
    tray("budget", "set", "day", "5")
    journal = tray.journal()
    for _day in range(2):
        for amount in (3.90, 0.20, 0.10, 0.10, 0.10, 0.70, 0.10):
            journal.call(dollars(amount), tray.now)
            tray("alerts")
        assert tray.run("budget", "check").status == 3
        tray.now += DAY
    assert tray.run("budget", "check").status == 0
    fired = [(alert["level"], alert["amount_usd"]) for alert in tray("alerts")["alerts"]]
    assert fired[::-1] == [("warning", 4.40), ("alert", 5.20)] * 2


def test_importing_history_raises_none(tray):
    tray("budget", "set", "month", "5")
    state = tray.state()
    for at in (NOON - 3 * DAY, tray.now - 30):
        state.book(dollars(50), at, session=str(at))
    assert kinds(tray) == []


def test_budgets_by_scope_and_unit_see_only_their_own_and_cash_only_cash(tray):
    journal = tray.journal()
    journal.call(provider="openai-codex")
    journal.call(session="cron_abc_20261014_120000")
    journal.call(at=NOON - 3 * DAY)  # the Sunday before
    tray.journal("work").call(model="other")
    for words in (
        "day 1",
        "week 1 --job abc",
        "month 1 --model HOUSE",
        "week 1e6 --tokens --profile work",
    ):
        budgets = tray("budget", "set", *words.split())["budgets"]
    used = {budget["scope"]: budget["used"] for budget in budgets}
    assert used == {None: 0.0088, "job": 0.0088, "model": 0.0176, "profile": 10_500}
    assert len(tray("budget", "remove", "day")["budgets"]) == 3
    assert [tray.run("budget", "set", "day", bad).status for bad in ("0", "nan", "1,5")] == [2] * 3


def test_the_forecast_adds_the_recent_daily_mean_for_each_day_left(tray):
    journal = tray.journal()
    for days_ago, amount in ((2, 3), (1, 1), (0, 0.5)):
        journal.call(dollars(amount), NOON - days_ago * DAY)
    assert tray("budget", "list")["forecast"]["month_usd"] == 4 + 18 * 2


@pytest.mark.parametrize(
    ("period", "start"), [("day", "2026-10-14"), ("week", "2026-10-12"), ("month", "2026-10-01")]
)
def test_a_budget_sees_its_whole_period_and_nothing_before(tray, period, start):
    journal, midnight = tray.journal(), utc(f"{start}T00:00")
    for at, amount in ((midnight - 1, 4), (midnight, 2), (NOON, 1)):
        journal.call(dollars(amount), at)
    (budget,) = tray("budget", "set", period, "12")["budgets"]
    assert (budget["used"], budget["limit"], budget["used_pct"]) == (3, 12, 25)


@pytest.mark.parametrize(
    ("spent", "levels", "status"),
    [(3.99999, [], 0), (4, ["warning"], 0), (4.99999, ["warning"], 0), (5, ["alert"], 3)],
)
def test_spend_exactly_at_a_level_has_reached_it(tray, spent, levels, status):
    tray("budget", "set", "day", "5")
    tray.journal().call(dollars(spent), tray.now)
    assert [alert["level"] for alert in tray("alerts")["alerts"]] == levels
    assert tray.run("budget", "check").status == status


def test_a_weekly_budget_alerts_once_a_week_and_again_for_a_new_limit(tray):
    tray("budget", "set", "week", "1")
    journal, counts = tray.journal(), []
    for tray.now in (NOON, NOON + 4 * DAY, NOON + 5 * DAY):  # Wednesday, Sunday, Monday
        journal.call(dollars(2), tray.now)
        counts.append(len(kinds(tray)))
    tray("budget", "set", "week", "2")
    assert [*counts, len(kinds(tray))] == [1, 1, 2, 3]


def test_a_budgets_alert_is_stored_as_the_first_release_stored_it(tray):
    """Otherwise an upgrade would raise it again, and forget its snooze."""
    tray("budget", "set", "day", "1")
    tray("budget", "set", "day", "9", "--tokens", "--model", "house")
    tray.journal().call(dollars(1), tray.now)
    tray("alerts")
    assert {(a.subject, a.occasion) for a in stored_alerts(tray.workspace().ledger.db)} == {
        ("day   usd", "739903 1000000000 100"),
        ("day model house tokens", "739903 9 100"),
    }


def test_the_fullest_budget_comes_first_and_an_unknown_cost_is_not_zero(tray):
    journal = tray.journal()
    journal.call(dollars(1))
    journal.call(model="mystery")
    for words in ("day 4", "week $2", "month 8", "day 0.50 --model mystery"):
        budgets = tray("budget", "set", *words.split())["budgets"]
    assert [budget["used_pct"] for budget in budgets] == [50, 25, 12.5, None]
    assert [budget["used"] for budget in budgets] == [1, 1, 1, None]


def test_a_budget_needs_a_sane_amount_and_a_named_target(tray):
    for words in (["1e9"], ["1e15", "--tokens"], ["1", "--tokens"]):
        assert tray.run("budget", "set", "day", *words).status == 0
    too_large = (["1000000001"], ["1.1e15", "--tokens"], ["inf"])
    for words in (*too_large, ["0.4", "--tokens"], ["1", "--model", " "]):
        assert tray.run("budget", "set", "day", *words).status == 2
    assert tray.run("budget", "remove", "week").status == 2


@pytest.mark.parametrize(
    ("spent_by_days_ago", "month_usd"),
    [
        pytest.param({}, None, id="nothing yet"),
        pytest.param({0: 5}, None, id="no whole day yet"),
        pytest.param({1: 2}, 2 + 2 + 17 * 2, id="nothing today"),
        pytest.param({1: 2, 0: 5}, 7 + 17 * 2, id="today is above the mean"),
        pytest.param({15: 90, 14: 7, 1: 7}, 7 + 18 * 1, id="the mean is of 14 days"),
    ],
)
def test_the_forecast_on_the_14th_of_31_days(tray, spent_by_days_ago, month_usd):
    journal = tray.journal()
    for days_ago, amount in spent_by_days_ago.items():
        journal.call(dollars(amount), NOON - days_ago * DAY)
    assert tray("budget", "list")["forecast"]["month_usd"] == month_usd


def test_there_is_no_forecast_from_unknown_costs(tray):
    journal = tray.journal()
    journal.call(at=NOON - DAY, model="mystery")
    journal.call()
    assert tray("budget", "list")["forecast"]["month_usd"] is None


def test_a_budget_over_unpriced_use_cannot_tell_and_then_says_at_least(tray):
    journal = tray.journal()
    journal.call(model="mystery")
    journal.call(provider="openai-codex")
    (budget,) = tray("budget", "set", "day", "1")["budgets"]
    assert (budget["used"], budget["used_pct"]) == (None, None)
    (limit,) = tray("status")["limits"]
    assert (limit["used_pct"], limit["remaining_usd"]) == (None, None)
    assert "cannot tell how much of $1.00" in tray.run("budget", "check").out
    journal.call(dollars(0.25))
    assert "at least $0.25 of $1.00" in tray.run("budget", "check").out
    assert tray("budget", "list")["budgets"][0]["at_least"] is True


def test_a_scoped_budgets_alert_names_a_session_in_its_scope(tray):
    tray.price_house("dear")
    tray("budget", "set", "day", "1", "--model", "dear")
    journal = tray.journal()
    journal.call(dollars(2), tray.now - 9, "spender", model="dear")
    journal.call(dollars(1), tray.now, "bystander")
    assert [alert["session_id"] for alert in tray("alerts")["alerts"]] == ["spender"]


def test_a_sessions_budget_alerts_once_for_each_conversation_that_passes_it(tray):
    tray("budget", "set", "session", "2")
    journal = tray.journal()
    journal.add("subagent", tray.now - 9, "child", parent="a", ended=False)
    for session, amount in (("a", 1), ("child", 1), ("b", 3), ("c", 1)):
        journal.call(dollars(amount), tray.now, session)
    tray("alerts")
    fired = [(alert["session_id"], alert["amount_usd"]) for alert in tray("alerts")["alerts"]]
    assert sorted(fired) == [("a", 2), ("b", 3)]
