import json

import pytest

from tests.rigs.conversations import BUILT_IN, SONNET, Conversation
from tests.rigs.sources import DAY, NOON
from tests.service.test_suggestions import IDLE, found, sessions


def later(tray, count, name="t", **options):
    tray.now += 3600
    return sessions(tray, count, name, at=tray.now - 3000, **options)


def suggest_idle(tray):
    for one in sessions(tray, tools=IDLE):
        one.calls(3)
    assert "mcp:idle" in found(tray)


@pytest.mark.parametrize("is_applied", [True, False])
def test_two_later_loops_do_not_move_the_observed_effect(tray, is_applied):
    # 14,000 tokens of idle schemas are over a third of each session's cost.
    heavy = {**BUILT_IN, "mcp__idle__x": 56_000}
    for one in sessions(tray, 5, tools=heavy):
        one.calls(6)
    tray("suggestions", "done", "mcp:idle")
    runs = later(tray, 5, tools=BUILT_IN if is_applied else heavy)
    for one, calls in zip(runs, (6, 6, 6, 120, 150), strict=True):
        one.calls(calls)
    done = found(tray, "done")["mcp:idle"]
    after = 0 if is_applied else 14_000
    assert done["measure"] == {"name": "schema_tokens_per_call", "before": 14_000, "after": after}
    assert done["predicted_pct"] < -36
    assert done["observed_pct"] == (done["predicted_pct"] if is_applied else 0)
    assert ("no saving observed" in tray.run("suggestions").out) != is_applied


@pytest.mark.parametrize(("result", "after"), [(20_000, 5000), (34_000, 8500)])
def test_a_loop_of_small_results_does_not_pass_for_a_cap(tray, result, after):
    for one in sessions(tray):
        one.calls(3, result=34_000)
    tray("suggestions", "done", "results:tools")
    for one in later(tray, 5):
        one.calls(2, result=result).calls(25, result=100)
    measure = found(tray, "done")["results:tools"]["measure"]
    assert measure["before"] == 8500
    assert measure["after"] == after


def test_sessions_without_a_pause_say_nothing_about_the_cache(tray):
    for one in sessions(tray, **SONNET):
        one.calls(4, hit=0, pause_s=600)
    tray.now += 3600
    tray("suggestions", "done", "miss:pause")
    for one in later(tray, 6, **SONNET):
        one.calls(4)
    assert found(tray, "done")["miss:pause"]["observed_pct"] is None
    assert "Too little to tell: 0 of 5" in tray.run("suggestions").out
    for one in later(tray, 5, "u", **SONNET):
        one.calls(2, pause_s=600, cache_ttl="1h")
    measure = found(tray, "done")["miss:pause"]["measure"]
    assert (measure["before"], measure["after"]) == (100, 0)


def test_a_fix_is_noticed_and_comes_back_if_it_is_undone(tray):
    suggest_idle(tray)
    later(tray, 1)[0].calls(3)
    assert found(tray, "done")["mcp:idle"]["noticed"]
    later(tray, 1, "u", tools=IDLE)[0].calls(3)
    assert not found(tray)["mcp:idle"]["noticed"]


def test_the_users_undo_overrules_what_was_noticed(tray):
    for one in sessions(tray, system=60_000):
        one.calls(3)
    assert "system:prompt" in found(tray)
    for one in later(tray, 3, system=36_000):
        one.calls(3)
    assert "system:prompt" in found(tray, "done")
    tray("suggestions", "reopen", "system:prompt")
    assert "system:prompt" in found(tray)


FIXES = {
    "miss:pause": ({"hit": 0, "pause_s": 600}, {"cache_ttl": "1h"}, 4, 4),
    "results:tools": ({"result": 60_000}, {"result": 20_000}, 3, 3),
    "turns:runaway": ({}, {}, 45, 31),
}


@pytest.mark.parametrize("was_shown", [True, False])
@pytest.mark.parametrize("fingerprint", FIXES)
def test_the_earlier_days_of_the_week_do_not_keep_a_fix_suggested(tray, fingerprint, was_shown):
    before, after, calls_before, calls_after = FIXES[fingerprint]
    for one in sessions(tray, at=NOON - DAY, **SONNET):
        one.calls(calls_before, **before)
    assert not was_shown or fingerprint in found(tray)
    for one in later(tray, 3, **SONNET):
        one.calls(calls_after, **after)
    assert fingerprint not in found(tray)
    assert (fingerprint in found(tray, "done")) == was_shown


def test_short_turns_do_not_pass_for_a_limit_on_steps(tray):
    for one in sessions(tray):
        one.calls(45)
    for one in later(tray, 6):
        one.calls(3)
    assert "turns:runaway" in found(tray)


def test_a_job_that_runs_half_as_often_is_noticed(tray):
    journal = tray.journal()

    def run(job, hours_ago):
        Conversation(journal, f"cron_{job}_20261014_{hours_ago:06}", NOON - hours_ago * 3600).calls(
            2
        )

    for job, hours_ago in (("a", 50), ("b", 50), *(("big", hours) for hours in range(40, 30, -1))):
        run(job, hours_ago)
    assert "job:big" in found(tray)
    for hours_ago in (29, 27, 25, 23, 21):
        run("big", hours_ago)
    measure = found(tray, "done")["job:big"]["measure"]
    assert measure == {"name": "runs_per_day", "before": 24, "after": 12}


def test_small_results_are_not_large_however_many(tray):
    for one in sessions(tray, tools={"terminal": 400}, system=100):
        one.calls(12, result=576)
    assert "results:tools" not in found(tray)


def test_only_tools_with_large_results_are_named(tray):
    for one in sessions(tray):
        one.call(tool="todo", result=576).calls(4, tool="read_file", result=60_000)
    assert found(tray)["results:tools"]["title"] == "Large results from read_file"


def test_a_saving_that_is_a_speck_of_the_week_is_left_out(tray):
    sessions(tray, 1, "long")[0].calls(40)
    for one in sessions(tray, 30):
        one.calls(29)
    assert "turns:runaway" not in found(tray)


def scheduled_job(tray):
    (tray.home / "cron").mkdir()
    (tray.home / "cron" / "jobs.json").write_text(json.dumps({"jobs": [{"id": "a"}]}))


def job_that_ran(tray):
    tray.state().book(at=NOON - 20 * DAY, session="cron_a_20260924_120000")


def tool_that_ran_weeks_ago(tray):
    sessions(tray, 1, "old", at=NOON - 20 * DAY)[0].call(tool="cronjob")


@pytest.mark.parametrize("evidence", [None, scheduled_job, job_that_ran, tool_that_ran_weeks_ago])
def test_the_cron_tools_stay_with_someone_who_has_jobs(tray, evidence):
    for one in sessions(tray, tools={**BUILT_IN, "cronjob": 8000}):
        one.calls(3)
    if evidence:
        evidence(tray)
    assert ("toolset:cronjob" in found(tray)) == (evidence is None)
