"""Homes are renamed, moved and copied, and every call still counts once. A call is $0.0088."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.rigs.sources import DAY, NOON, A, Journal, StateDb
from tests.rigs.tray import tokens

CRON = "cron_a1b2c3d4e5f6_20261014_120000"
TWICE_A = tuple(2 * count for count in A)


def work(home, calls, at=NOON, session="s1", *, recorded=True, usage=A):
    journal, state = Journal(home), StateDb(home)
    for n in range(calls):
        if recorded:
            journal.call(usage, at + 10 * n, session)
        state.book(usage, at + 10 * n, session)
    state.db.close()


def profile(tray, name):
    return tray.home / "profiles" / name


def checks(tray):
    return {(check["id"], check["level"]) for check in tray("doctor")["checks"]}


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("was_read", [True, False])
def test_a_renamed_profile_keeps_its_total_and_takes_its_new_name(tray, recorded, was_read):
    work(profile(tray, "work"), 3, recorded=recorded)
    if was_read:
        tray.total()
    profile(tray, "work").rename(profile(tray, "job"))
    work(profile(tray, "job"), 2, NOON + 100, recorded=recorded)
    assert tray.by("profile") == {"job": 0.044}
    assert len(tray("sessions")["sessions"]) == 1
    assert {("agreement", "good"), ("once", "good")} <= checks(tray)


@pytest.mark.parametrize("left_out", [(), ("state.db*",), ("plugin-data",)])
@pytest.mark.parametrize("clone", ["alt", "zed"])
def test_a_cloned_profile_adds_nothing(tray, left_out, clone):
    work(profile(tray, "work"), 3)
    ignore = shutil.ignore_patterns(*left_out)
    shutil.copytree(profile(tray, "work"), profile(tray, clone), ignore=ignore)
    assert (tray.total()["cost_usd"], tray.total()["imported_calls"]) == (0.0264, 0)
    assert ("agreement", "warning") not in checks(tray)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_copy_that_is_continued_in_both_homes_counts_both(tray, recorded):
    work(profile(tray, "work"), 3, recorded=recorded)
    tray.total()
    shutil.copytree(profile(tray, "work"), profile(tray, "alt"))
    work(profile(tray, "work"), 2, NOON + 100, recorded=recorded, usage=TWICE_A)
    work(profile(tray, "alt"), 1, NOON + 205, recorded=recorded)
    assert (tray.total()["calls"], tokens(tray.total())) == (6, 8 * 10_500)
    work(profile(tray, "alt"), 6, NOON + 305, recorded=recorded)
    assert (tray.total()["calls"], tokens(tray.total())) == (12, 14 * 10_500)


def test_a_copy_that_only_lags_behind_adds_nothing(tray):
    for round_ in range(3):
        work(profile(tray, "work"), 2, NOON + 100 * round_, recorded=False)
        shutil.copytree(profile(tray, "work"), profile(tray, "spare"), dirs_exist_ok=True)
        work(profile(tray, "work"), 1, NOON + 100 * round_ + 50, recorded=False)
        assert tray.total()["calls"] == 3 * (round_ + 1)


@pytest.mark.parametrize("recorded", [True, False])
def test_a_cloned_job_that_runs_in_the_same_second_is_another_session(tray, recorded):
    work(profile(tray, "work"), 2, NOON, CRON)
    work(profile(tray, "alt"), 2, NOON + 0.3, CRON, recorded=recorded)
    assert tray.by("profile") == {"work": 0.0176, "alt": 0.0176}


def test_an_id_used_again_after_pruning_counts_anew(tray):
    state = tray.state()
    state.book(TWICE_A, NOON - 100 * DAY)
    tray.total()
    state.delete("s1")
    state.book(A, NOON)
    assert tokens(tray.total()) == 3 * 10_500


def test_a_title_booked_in_the_launch_profile_belongs_to_its_session(tray):
    work(profile(tray, "work"), 1)
    tray.journal("work").call(A, NOON + 3, purpose="title_generation")
    launch = tray.state()
    launch.book(A, NOON + 3, task="title_generation")
    launch.session(source="unknown")
    assert tray.by("profile") == {"work": 0.0176}


def test_a_profile_deleted_while_the_app_is_closed_keeps_its_calls_until_forgotten(tray):
    work(profile(tray, "trial"), 2)
    work(tray.home, 1, session="other")
    linked = tray.home / "plugin-data/hermes-tray/profile-journals/trial"
    shutil.copytree(profile(tray, "trial") / "plugin-data/hermes-tray/journal", linked)
    shutil.rmtree(profile(tray, "trial"))
    assert tray.by("profile") == {"trial": 0.0176, "default": 0.0088}
    assert "data forget --home" in tray.run("doctor").out
    assert tray.run("data", "forget", "--home", "default", "--yes").status == 2
    assert "2 calls" in tray.run("data", "forget", "--home", "trial", "--yes").err
    assert tray.by("profile") == {"default": 0.0088}


def test_forgetting_one_copy_keeps_the_other_and_adding_it_again_doubles_nothing(tray, tmp_path):
    work(tmp_path / "disk", 2)
    work(tmp_path / "disk", 1, session="only there")
    tray("config", "set", "hermes.homes", str(tmp_path / "disk"))
    tray.total()
    work(tray.home, 2, recorded=False)
    tray.total()
    tray("config", "set", "hermes.homes", "[]")
    tray.run("data", "forget", "--home", tmp_path / "disk", "--yes")
    assert tray.by("session") == {"s1": 0.0176}
    tray("config", "set", "hermes.homes", str(tmp_path / "disk"))
    assert tray.by("session") == {"s1": 0.0176, "only there": 0.0088}


def test_a_call_recorded_twice_shows_in_health(tray):
    work(tray.home, 2)
    tray.journal().call(A, NOON + 0.5)
    assert ("agreement", "warning") in checks(tray)


def test_a_ledger_that_format_1_doubled_is_repaired_and_says_so(bare_tray):
    """Written by the first release: a renamed profile, a server under two names, twin cron runs,
    a side question under two labels and a voice turn. 33 calls were made."""
    tray = bare_tray
    tray.data.mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures/format-1-doubled/ledger.db", tray.data)
    with closing(sqlite3.connect(tray.data / "ledger.db")) as db:
        assert db.execute("SELECT sum(calls) FROM entries").fetchone() == (60,)
    assert (tray.total()["calls"], tray.total()["cost_usd"]) == (33, 0.2904)
    assert "counted 283,500 tokens twice" in tray.run("doctor").out
    assert ("once", "good") in checks(tray)
