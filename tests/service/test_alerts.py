import random

import pytest

from tests.rigs.conversations import Conversation
from tests.rigs.sources import DAY, NOON
from tray_app.domain.quotas import quotas_in
from tray_app.domain.zone import local_zone
from tray_app.service.demo.sample_sessions import finished_session
from tray_app.service.features.alerts.checker import AlertChecker
from tray_app.service.features.alerts.stored import DESKTOP, take_undelivered
from tray_app.service.features.catching_up import catch_up


def dollars(amount):
    return (0, 0, 0, round(amount * 100_000), 0)


def kinds(tray):
    return [alert["kind"] for alert in tray("alerts")["alerts"]]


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
    assert fired[::-1] == [("warning", 4.10), ("alert", 5.10)] * 2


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


def fast(tray, journal, near):
    for n in range(25):
        journal.call(dollars(0.5), NOON - DAY - 700 * n, f"usual{n}")
    journal.call(dollars(1.4 if near else 1.5), tray.now)


def loop(tray, journal, near):
    journal.call(at=tray.now)
    for n in range(16):
        journal.add(
            "tool",
            tray.now + n / 99,
            name="terminal",
            duration_ms=1,
            failed=False,
            arguments=f"a{n % 3 * near}",
        )


def long_turn(tray, journal, near):
    journal.call(at=NOON - DAY, session="usual", step=50)
    journal.call(at=tray.now, step=74 if near else 75)


def fallback(tray, journal, near):
    journal.call(
        at=tray.now - 9, provider="openai-codex", outcome="ok" if near else "error", step=1
    )
    journal.call(at=tray.now, step=1)


def errors(tray, journal, near):
    for _ in range(4 if near else 5):
        journal.call(None, tray.now, outcome="error", http_status=429)


def cache(tray, journal, near):
    Conversation(journal, "usual", NOON - DAY).calls(30)
    Conversation(journal, "s1", tray.now - 200).calls(2).calls(7 if near else 8, hit=0)


@pytest.mark.parametrize("near", [False, True], ids=["fires", "near miss"])
@pytest.mark.parametrize(
    ("play", "kind"),
    [
        (fast, "fast_spend"),
        (loop, "loop"),
        (long_turn, "loop"),
        (fallback, "fallback"),
        (errors, "errors"),
        (cache, "cache"),
    ],
)
def test_each_rule(tray, play, kind, near):
    play(tray, tray.journal(), near)
    for _again in range(2):
        assert kinds(tray) == ([] if near else [kind])
    assert all(a["session_id"] == "s1" and "CLI" in a["title"] for a in tray("alerts")["alerts"])


def test_an_alert_is_delivered_once_across_restarts_and_a_snooze_covers_its_successors(tray):
    journal = tray.journal()
    errors(tray, journal, False)
    (alert,) = tray("alerts")["alerts"]
    assert [len(take_undelivered(tray.workspace(), DESKTOP)) for _ in range(2)] == [1, 0]
    tray("alerts", "--snooze", alert["id"], "--hours", 48)
    tray.now += DAY
    errors(tray, journal, False)
    assert (kinds(tray), take_undelivered(tray.workspace(), DESKTOP)) == (["errors"] * 2, [])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_thirty_ordinary_days_raise_none(tray, seed):
    rng, journal, workspace = random.Random(seed), tray.journal(), tray.workspace()
    checker, first_day = AlertChecker(workspace), workspace.today
    for day in range(30):
        starts = (
            local_zone().start_of(first_day + day) + 3600 * rng.uniform(8, 20)
            for _ in range(24 if day % 7 == 5 else 6)
        )
        records = sorted(
            (r for at in starts for r in finished_session(rng, at)), key=lambda r: r["at"]
        )
        checked_at = 0
        for record in records:
            journal.add(**record)
            if record["at"] - checked_at > 300:
                tray.now = checked_at = record["at"]
                catch_up(workspace)
                checker.check()
    assert (tray.total()["calls"] > 3000, kinds(tray)) == (True, [])


def test_quota_comes_from_each_providers_headers():
    headers = {
        "x-ratelimit-limit-tokens": "1000",
        "x-ratelimit-remaining-tokens": "250",
        "x-ratelimit-reset-tokens": "6m0.5s",
        "anthropic-ratelimit-unified-5h-utilization": "0.4",
        "anthropic-ratelimit-unified-5h-reset": "2026-10-14T13:00:00Z",
        "x-nous-credits-remaining-usd": "12.50",
    }
    quotas = quotas_in(headers, "p", NOON)
    assert [(q.name, q.used_pct, q.remaining, q.resets_at) for q in quotas] == [
        ("tokens", 75, 250, NOON + 360.5),
        ("unified-5h", 40, None, NOON + 3600),
        ("credits", None, 12.5, None),
    ]
