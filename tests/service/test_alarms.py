"""What the alarms learn, what they refuse to learn, and what an alert says and offers."""

import json
import sys
import threading

import pytest

from tests.rigs.month import play_month
from tests.rigs.sources import DAY, NOON
from tests.rigs.spending import dollars, kinds
from tray_app.api.outputs import Outputs
from tray_app.present.actions import CallNormal, Dismiss, Stop
from tray_app.present.formats import Money
from tray_app.present.notifications import alert_notification
from tray_app.service.features.alerts.stored import list_alerts
from tray_app.service.features.meter.reading import Reading

JOB = "cron_abc_20261014_{:06}"


def turn(journal, usd, at, session="s1", project=""):
    journal.add("turn_start", at - 1, session, source="cli", project=project)
    journal.call(dollars(usd), at, session, step=1)


def yesterday(journal, amounts, session="usual{}", project=""):
    for n, usd in enumerate(amounts):
        turn(journal, usd, NOON - DAY - n, session.format(n), project)


def alarms_at(tray, journal, usd, session="s1", project=""):
    before = len(kinds(tray))
    turn(journal, usd - 0.01, tray.now, session, project)
    is_early = len(kinds(tray)) > before
    journal.call(dollars(0.01), tray.now, session, step=2)
    return not is_early and len(kinds(tray)) == before + 1


def repeat(journal, at, session="s1", name="terminal"):
    for n in range(16):
        tool = {"name": name, "arguments": "a1", "duration_ms": 1, "failed": False}
        journal.add("tool", at + n / 99, session, **tool)


def nightly(tray, journal, amounts, *, repeats=False):
    """Whether each night's run of a job raised an alarm for its spend."""
    raised = []
    for usd in amounts:
        tray.now += DAY
        before, session = kinds(tray).count("fast_spend"), JOB.format(journal.number)
        turn(journal, usd, tray.now, session)
        if repeats:
            repeat(journal, tray.now, session)
        raised.append(kinds(tray).count("fast_spend") > before)
    return raised


@pytest.mark.parametrize(
    ("history", "limit_usd"),
    [
        pytest.param([], 4, id="no history"),
        pytest.param([2, 2, 0, 0], 4, id="too little, and free use is none"),
        pytest.param([0.01] * 20, 4, id="never under four dollars"),
        pytest.param([2] * 3, 6, id="three times the usual"),
        pytest.param([0.5] * 16 + [2] * 4, 6, id="the high end counts"),
        pytest.param([2] * 19 + [5], 6, id="but not the top tenth"),
        pytest.param([2, 2, 2, 5, 5, 12, 12], 36, id="work of many sizes"),
        pytest.param([2] * 3 + [50] * 9, 6, id="runaways do not count"),
    ],
)
def test_the_limit_follows_the_works_history(tray, history, limit_usd):
    journal = tray.journal()
    yesterday(journal, history)
    assert alarms_at(tray, journal, limit_usd)


@pytest.mark.parametrize(
    ("session", "project", "limit_usd"),
    [
        ("s1", "/big", 9),
        ("s1", "/small", 4),
        ("s1", "/new", 9),
        ("s1", "", 4),
        (JOB.format(999), "/big", 6),
        ("cron_new_20261014_130000", "/big", 4),
    ],
)
def test_each_job_project_and_source_has_its_own_norm(tray, session, project, limit_usd):
    journal = tray.journal()
    yesterday(journal, [3] * 20, "big{}", "/big")
    for n in range(5):
        turn(journal, 0.1, NOON - DAY * (n + 1), f"small{n}", "/small")
    for n in range(3):
        turn(journal, 2, NOON - DAY - 7200 * n, JOB.format(n))
    assert alarms_at(tray, journal, limit_usd, session, project)


@pytest.mark.parametrize(
    ("amounts", "raised"),
    [
        pytest.param([12] * 5, [1, 1, 1, 0, 0], id="a dear new job"),
        pytest.param([2] * 3 + [9] * 5, [0] * 3 + [1, 1, 1, 0, 0], id="a job that grew"),
        pytest.param([3.5] * 3 + [22] * 5, [0] * 3 + [1] * 5, id="six times a dear norm"),
        pytest.param([60] * 5, [1] * 5, id="a runaway from the start"),
        pytest.param([0.1] * 3 + [12] * 5, [0] * 3 + [1] * 5, id="far beyond its norm"),
        pytest.param([1] * 3 + [9] * 3 + [20] * 4, [0] * 3 + [1] * 7, id="no climbing"),
    ],
)
def test_recurring_work_goes_quiet_unless_it_is_far_out(tray, amounts, raised):
    assert nightly(tray, tray.journal(), amounts) == raised


def test_a_new_project_learns_on_its_first_day(tray):
    journal = tray.journal()
    for n in range(4):
        turn(journal, 2, tray.now - 3600 * (n + 1), f"earlier{n}", "/new")
    assert alarms_at(tray, journal, 6, project="/new")


def test_the_spend_of_a_repeating_tool_never_becomes_usual(tray):
    assert nightly(tray, tray.journal(), [6] * 5, repeats=True) == [True] * 5
    assert kinds(tray).count("loop") == 5


@pytest.mark.parametrize("how", ["Stop", "in Hermes"])
def test_a_runaway_that_is_cut_short_every_day_does_not_become_usual(tray, how):
    journal = tray.journal()
    for day in range(5):
        assert nightly(tray, journal, [5]) == [True], day
        session = tray("alerts")["alerts"][0]["session_id"]
        if how == "Stop":
            tray("stop", session)
            tray("resume", session)
        else:
            journal.add("turn_end", tray.now + 5, session, outcome="interrupted")


def test_a_dead_cache_alarms_on_every_day_that_it_stays_dead(tray):
    journal = tray.journal()
    for _ in range(3):
        journal.call((0, 50_000, 0, 0, 0), tray.now)
    for _day in range(5):
        tray.now += DAY
        for step in range(1, 9):
            journal.call((100_000, 0, 0, 0, 0), tray.now - 9 + step, step=step)
        found = kinds(tray)
    assert found == ["cache"] * 5


def test_this_is_normal_teaches_at_once_for_that_work_and_can_be_taken_back(tray):
    journal = tray.journal()
    assert nightly(tray, journal, [60]) == [True]
    (alert,) = tray("alerts", "--normal", 1)["alerts"]
    assert alert["normal_at"]
    assert nightly(tray, journal, [70]) == [False]
    assert alarms_at(tray, journal, 4)
    tray("alerts", "--not-normal", 1)
    assert nightly(tray, journal, [70]) == [True]


def test_a_turn_called_normal_alarms_again_at_three_times_that(tray):
    journal = tray.journal()
    turn(journal, 5, tray.now)
    tray("alerts", "--normal", 1)
    journal.call(dollars(9.99), tray.now, step=2)
    assert len(kinds(tray)) == 1
    journal.call(dollars(0.01), tray.now, step=3)
    assert [alert["amount_usd"] for alert in tray("alerts")["alerts"]] == [15, 5]


def test_a_tool_called_normal_may_repeat_and_no_other(tray):
    journal, counts = tray.journal(), []
    for n, name in enumerate(["browser_scroll", "browser_scroll", "terminal"]):
        turn(journal, 0.1, tray.now, f"s{n}")
        repeat(journal, tray.now, f"s{n}", name)
        counts.append(len(tray("alerts", "--normal", 1)["alerts"]))
    assert counts == [1, 1, 2]


def test_only_an_alarm_can_be_called_normal(tray):
    tray("budget", "set", "day", "1")
    turn(tray.journal(), 2, tray.now)
    assert [tray.run("alerts", "--normal", n).status for n in (1, 99)] == [2, 2]


def test_subagents_at_any_depth_count_toward_their_conversation(tray):
    journal = tray.journal()
    turn(journal, 1, tray.now - 9000, "top")
    for n, (child, parent) in enumerate([("a", "top"), ("b", "top"), ("c", "b")]):
        at = tray.now - 8000 + 4000 * n
        journal.add("subagent", at, child, parent=parent, ended=False)
        journal.call(dollars(1), at, child, step=1, source="subagent")
    (alert,) = tray("alerts")["alerts"]
    assert (alert["session_id"], alert["amount_usd"]) == ("top", 4)


@pytest.mark.parametrize("session", ["s1", JOB], ids=["a conversation's turns", "a job's runs"])
def test_small_turns_without_a_pause_are_one_alert(tray, session):
    journal, counts = tray.journal(), []
    for n in range(7):
        tray.now += 1201 if n == 1 else 1200
        turn(journal, 1, tray.now, session.format(n))
        counts.append(len(kinds(tray)))
    assert counts == [0, 0, 0, 0, 1, 1, 1]
    assert tray("alerts")["alerts"][0]["session_id"] == session.format(6)


def test_a_second_runaway_in_a_conversation_is_news(tray):
    journal = tray.journal()
    for _ in range(2):
        tray.now += 1800
        turn(journal, 5, tray.now)
        found = kinds(tray)
    assert found == ["fast_spend"] * 2


def test_an_alert_names_session_profile_and_tool_and_offers_stop(tray):
    journal = tray.journal("work")
    (tray.home / "profiles/work/config.yaml").write_text("{}")
    turn(journal, 1, tray.now - 5, "top", "/code/shop")
    journal.add("subagent", tray.now - 2, "child", parent="top", ended=False)
    journal.call(dollars(0.5), tray.now, "child", step=1, source="subagent")
    repeat(journal, tray.now, "child")
    kinds(tray)
    workspace = tray.workspace()
    (listed,) = list_alerts(workspace)
    shown = alert_notification(listed, Money(workspace.settings))
    assert shown.title == "CLI · shop · work repeats terminal: $1.50"
    assert [button.action for button in shown.buttons] == [Stop("top"), CallNormal(1), Dismiss(1)]


@pytest.fixture
def hermes(tray):
    """A stand-in for the hermes command. Returns the file in which it notes what it got."""
    if sys.platform == "win32":
        pytest.skip("the stand-in is a script")
    program, got = tray.folder / "stand-in", tray.folder / "got.json"
    program.write_text(
        f"#!{sys.executable}\nimport json, sys\n"
        "if '--to=nowhere' in sys.argv: sys.exit('hermes send: Unknown platform')\n"
        f"open({str(got)!r}, 'w').write(json.dumps([sys.argv[1:], sys.stdin.read()]))\n"
    )
    program.chmod(0o700)
    (tray.home / "config.yaml").write_text("{}")
    tray("config", "set", "hermes.command", program)
    return got


def deliver(tray):
    kinds(tray)
    workspace, before = tray.workspace(), set(threading.enumerate())
    Outputs(workspace).hear(Reading(snapshot=None, settings=workspace.settings))
    for thread in set(threading.enumerate()) - before:
        thread.join()


def test_alerts_go_to_the_chat_only_once_it_is_named_and_attach_no_file(tray, hermes):
    journal = tray.journal()
    turn(journal, 5, tray.now, "before")
    deliver(tray)
    assert not hermes.exists()
    tray("config", "set", "alerts.send_to", "discord:#ops")
    turn(journal, 1, tray.now)
    repeat(journal, tray.now, name="MEDIA:/a.pdf")
    deliver(tray)
    words, text = json.loads(hermes.read_text())
    assert words == ["-p", "default", "send", "--to=discord:#ops", "--file=-"]
    assert text.splitlines() == [
        "Hermes Tray: CLI · default repeats MEDIA /a.pdf: $1.00",
        "The same one or two tool calls ran 16 times in a row.",
        "Stop: `hermes-tray stop s1`",
        "This is normal: `hermes-tray alerts --normal 2`",
    ]


def test_a_failure_to_send_shows_in_health(tray, hermes):
    tray("config", "set", "alerts.send_to", "nowhere")
    turn(tray.journal(), 5, tray.now)
    deliver(tray)
    assert "Unknown platform" in tray.run("doctor").out


def test_a_test_message_says_how_it_went(tray, hermes):
    assert "alerts.send_to" in tray.run("alerts", "--send-test").err
    assert tray.run("config", "set", "alerts.send_to", "a; b").status == 2
    tray("config", "set", "alerts.send_to", "nowhere")
    assert "Unknown platform" in tray.run("alerts", "--send-test").err
    tray("config", "set", "alerts.send_to", "telegram:-100123:7")
    assert tray("alerts", "--send-test")["sent"]
    assert "This is a test" in hermes.read_text()


@pytest.mark.parametrize("seed", [4, 7])
def test_a_month_catches_each_runaway_in_time_and_is_otherwise_quiet(tray, seed):
    month = play_month(tray, seed)
    assert [runaway for runaway in month.runaways if not runaway.is_in_time] == []
    assert (len(month.runaways), len(month.false_alarms) <= 1) == (14, True)
