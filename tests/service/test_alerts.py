import random

import pytest

from tests.rigs.conversations import Conversation
from tests.rigs.sources import DAY, NOON
from tests.rigs.spending import dollars, kinds
from tray_app.domain.zone import local_zone
from tray_app.service.demo.sample_sessions import finished_session
from tray_app.service.features.alerts.checker import AlertChecker
from tray_app.service.features.alerts.stored import (
    COMMAND,
    DESKTOP,
    current_alerts,
    take_for_desktop,
    take_undelivered,
)
from tray_app.service.features.catching_up import catch_up


def fast(tray, journal, near):
    journal.call(dollars(3.99 if near else 4), tray.now)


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
    for step in range(1, 150 if near else 151):
        journal.call(at=tray.now - 150 + step, step=step)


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


def only_alert(tray):
    (alert,) = tray("alerts")["alerts"]
    return alert


def test_runaway_alerts_can_be_turned_off_while_budgets_still_alert(tray):
    tray("config", "set", "alerts.runaways", "false")
    tray("budget", "set", "day", "5")
    tray.journal().call(dollars(50), tray.now)
    assert kinds(tray) == ["budget"]
    tray("config", "set", "alerts.runaways", "true")
    assert kinds(tray) == ["fast_spend", "budget"]


@pytest.mark.parametrize(
    ("runs", "is_loop"),
    [
        pytest.param(["terminal a"] * 15, False, id="15 runs"),
        pytest.param(["terminal a", "read_file b"] * 8, True, id="two in turn"),
        pytest.param(["read_file b", "patch c"] + ["terminal a"] * 16, True, id="after work"),
        pytest.param(["terminal a"] * 16 + ["end"], True, id="the turn has just ended"),
        pytest.param((["terminal a"] * 9 + ["end"]) * 2, False, id="two turns"),
        pytest.param(["process a"] * 16, False, id="polling"),
        pytest.param(["terminal 0"] * 16, False, id="unknown arguments"),
    ],
)
def test_a_loop_is_sixteen_runs_of_the_same_one_or_two_things(tray, runs, is_loop):
    journal = tray.journal()
    journal.call(at=tray.now - 60)
    for n, run in enumerate(runs):
        name, _, arguments = run.partition(" ")
        if name == "end":
            journal.add("turn_end", tray.now - 50 + n)
        else:
            tool = {"name": name, "arguments": arguments, "duration_ms": 1, "failed": False}
            journal.add("tool", tray.now - 50 + n, **tool)
    assert kinds(tray) == (["loop"] if is_loop else [])


def test_side_calls_do_not_make_a_turn_long(tray):
    journal = tray.journal()
    long_turn(tray, journal, near=True)
    journal.call(at=tray.now, step=150, purpose="background_review")
    assert kinds(tray) == []
    journal.call(at=tray.now, step=150)
    alert = only_alert(tray)
    assert (alert["amount_usd"], alert["text"]) == (1.3288, "Calls in this turn: 150.")


PLAN, LOCAL = {"provider": "openai-codex"}, {"model": "llama", "endpoint": "localhost:11434"}


@pytest.mark.parametrize(
    ("before", "after", "fell_back"),
    [
        pytest.param(PLAN, {"step": 2}, True, id="from a plan"),
        pytest.param(LOCAL, {"step": 2}, True, id="from a local model"),
        pytest.param(PLAN, {"step": 2, **LOCAL}, False, id="to a local model"),
        pytest.param(PLAN, {}, False, id="between turns"),
        pytest.param({"model": "mystery"}, {"step": 2}, False, id="from an unknown price"),
        pytest.param({**PLAN, "reported": {"cost": 1}}, {"step": 2}, False, id="already paying"),
        pytest.param(PLAN, {"step": 2, **PLAN, "reported": {"cost": 1}}, False, id="same route"),
    ],
)
def test_a_fallback_is_from_free_to_paid_within_a_turn(tray, before, after, fell_back):
    journal = tray.journal()
    journal.call(at=tray.now - 9, step=1, **before)
    journal.call(at=tray.now, **after)
    fired = [(alert["kind"], alert["amount_usd"]) for alert in tray("alerts")["alerts"]]
    assert fired == ([("fallback", 0.0088)] if fell_back else [])


@pytest.mark.parametrize(
    ("oldest_s", "answered", "is_burst"), [(299, 5, True), (299, 6, False), (300, 0, False)]
)
def test_a_burst_is_half_of_a_routes_calls_in_five_minutes(tray, oldest_s, answered, is_burst):
    journal = tray.journal()
    for seconds_ago, status in ((oldest_s, 429), (4, 429), (3, 500), (2, 500)):
        journal.call(None, tray.now - seconds_ago, outcome="error", http_status=status)
    journal.call(None, tray.now - 1, "latest", outcome="error")
    for _ in range(answered):
        journal.call(at=tray.now)
    journal.call(at=tray.now, model="other")
    fired = [(alert["session_id"], alert["text"]) for alert in tray("alerts")["alerts"]]
    burst = ("latest", "Within 5 minutes. Rate limits among them: 2.")
    assert fired == ([burst] if is_burst else [])


@pytest.mark.parametrize(
    ("usual", "days_ago", "now", "is_dead"),
    [
        pytest.param((5000, 5000), 60, (4096, 0), True, id="half of a day's tokens hit"),
        pytest.param((5001, 5000), 7, (4096, 0), False, id="under half"),
        pytest.param((0, 10**6), 61, (4096, 0), False, id="it last hit over 60 days ago"),
        pytest.param((0, 50_000), 0.1, (100_000, 0), True, id="the misses outweigh today's hits"),
        pytest.param((0, 10**6), 1, (4095, 0), False, id="too short to cache"),
        pytest.param((0, 10**6), 1, (9001, 999), True, id="under a tenth hits"),
        pytest.param((0, 10**6), 1, (9000, 1000), False, id="a tenth hits"),
    ],
)
def test_a_cache_is_dead_only_where_it_usually_hits(tray, usual, days_ago, now, is_dead):
    journal = tray.journal()
    for _ in range(3):
        journal.call((*usual, 0, 0, 0), NOON - days_ago * DAY, "usual")
    for n in range(8):
        journal.call((*now, 0, 0, 0), tray.now - 899 + n)
    journal.call(None, tray.now, outcome="error")
    assert kinds(tray) == (["cache"] if is_dead else [])


def test_two_hits_do_not_show_that_a_cache_usually_hits(tray):
    journal = tray.journal()
    for n, usage in enumerate([(0, 9000, 0, 0, 0)] * 2 + [(9000, 0, 0, 0, 0)] * 8):
        journal.call(usage, tray.now - 10 + n)
    assert kinds(tray) == []


def test_an_alert_waits_a_day_for_each_channel(tray):
    errors(tray, tray.journal(), False)
    raised_at, _ = tray.now, only_alert(tray)
    tray.now = raised_at + DAY + 1
    assert take_undelivered(tray.workspace(), DESKTOP) == []
    tray.now = raised_at + DAY
    channels = (DESKTOP, COMMAND, DESKTOP, COMMAND)
    assert [len(take_undelivered(tray.workspace(), one)) for one in channels] == [1, 1, 0, 0]


def test_a_snooze_lasts_a_day_and_hides_the_alert(tray):
    errors(tray, tray.journal(), False)
    tray("alerts", "--snooze", only_alert(tray)["id"])
    assert only_alert(tray)["snoozed_until"] == "2026-10-15T13:00:00.000Z"
    assert current_alerts(tray.workspace()) == []
    tray("alerts", "--snooze", only_alert(tray)["id"], "--hours", 0)
    assert len(current_alerts(tray.workspace())) == 1
    assert tray.run("alerts", "--snooze", 99).status == 2


def current(tray):
    return [listed.alert for listed in current_alerts(tray.workspace())]


def test_errors_end_five_minutes_after_the_last_also_with_nothing_running(tray):
    errors(tray, tray.journal(), False)
    raised_at, _ = tray.now, only_alert(tray)
    shown = []
    for tray.now in (raised_at + 299, raised_at + 300):
        shown.append(len(current(tray)))
    assert shown == [1, 0]
    assert "ended" in tray.run("alerts").out


def test_errors_are_counted_on_and_end_when_calls_get_through(tray):
    journal = tray.journal()
    for count in (5, 10):
        errors(tray, journal, False)
        assert f"{count} errors" in only_alert(tray)["title"]
    for _ in range(11):
        journal.call(at=tray.now)
    assert (kinds(tray), current(tray)) == (["errors"], [])


def test_a_loop_ends_with_its_turn_and_is_no_news_later(tray):
    journal = tray.journal()
    loop(tray, journal, False)
    assert (kinds(tray), len(current(tray))) == (["loop"], 1)
    journal.add("turn_end", tray.now + 1)
    tray.now += 120
    assert (kinds(tray), current(tray), take_for_desktop(tray.workspace())) == (["loop"], [], [])


def over_budget(tray):
    tray("budget", "set", "day", "1")
    journal = tray.journal()
    journal.call(dollars(2), tray.now)
    only_alert(tray)
    return journal


def test_a_budgets_alert_follows_the_spend_for_as_long_as_it_is_over(tray):
    journal = over_budget(tray)
    tray.now += 7200
    journal.call(dollars(1), tray.now)
    assert only_alert(tray)["amount_usd"] == 3
    assert [alert.facts["used"] for alert in current(tray)] == [3 * 10**9]


@pytest.mark.parametrize("change", ["set day 50", "remove day", "tomorrow"])
def test_a_budgets_alert_ends_with_its_cause(tray, change):
    over_budget(tray)
    if change == "tomorrow":
        tray.now += DAY - 60
    else:
        tray("budget", *change.split())
    assert (current(tray), take_for_desktop(tray.workspace())) == ([], [])
    assert only_alert(tray)["ends_at"]


def test_dismissing_one_alert_leaves_the_other_and_the_next_days(tray):
    journal = over_budget(tray)
    errors(tray, journal, False)
    _errors, budget = tray("alerts")["alerts"]
    assert [alert.kind for alert in current(tray)] == ["errors", "budget"]
    tray("alerts", "--dismiss", budget["id"])
    journal.call(dollars(1), tray.now)
    assert (len(kinds(tray)), [alert.kind for alert in current(tray)]) == (2, ["errors"])
    tray.now += DAY
    journal.call(dollars(2), tray.now)
    assert (len(kinds(tray)), [alert.kind for alert in current(tray)]) == (3, ["budget"])
    assert tray.run("alerts", "--dismiss", 99).status == 2


def test_checking_again_writes_nothing(tray):
    errors(tray, over_budget(tray), False)
    kinds(tray)
    workspace = tray.workspace()
    before = workspace.ledger.db.total_changes
    tray.now += 10
    AlertChecker(workspace).check()
    assert workspace.ledger.db.total_changes == before
