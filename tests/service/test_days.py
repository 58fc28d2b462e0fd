import os
import sqlite3
import time

import pytest

from tests.rigs.sources import DAY, NOON, utc
from tests.rigs.tray import tokens

MONDAY = NOON - 2 * DAY


def fresh(count):
    return (count, 0, 0, 0, 0)


def test_days_are_local_through_daylight_saving_and_a_change_of_zone(tray, zone):
    journal = tray.journal()
    for at in ("2026-11-01T03:59", "2026-11-01T05:30", "2026-11-01T06:30", "2026-11-02T04:30"):
        journal.call(at=utc(at))
    assert tray.by("day", "calls") == {"2026-11-01": 3, "2026-11-02": 1}
    zone("America/New_York")
    assert tray.by("day", "calls") == {"2026-10-31": 1, "2026-11-01": 3}
    assert tray.total("--since", "2026-11-01", "--until", "2026-11-01")["calls"] == 3


def test_today_becomes_zero_without_a_call(tray):
    tray.journal().call()
    assert tray("status")["today"]["cost_usd"] == 0.0088
    tray.now += DAY
    status = tray("status")
    assert [status[key]["cost_usd"] for key in ("today", "last_7_days", "month")] == [
        0,
        0.0088,
        0.0088,
    ]


def test_a_session_that_spans_days_is_spread_by_its_answers(tray):
    state = tray.state()
    for at in (MONDAY, *(NOON + n for n in range(4))):
        state.book(fresh(1000), at)
    assert tray.by("day", "input_tokens") == {"2026-10-12": 1000, "2026-10-14": 4000}
    assert set(tray.by("day", "approximate").values()) == {True}


def test_growth_is_booked_on_the_day_it_grew(tray):
    state = tray.state(itemises=False)
    state.book(fresh(1000), MONDAY, message=False)
    tray.total()
    state.book(fresh(4000), NOON, message=False)
    assert tray.by("day", "input_tokens") == {"2026-10-12": 1000, "2026-10-14": 4000}


@pytest.mark.parametrize("itemises", [False, True])
def test_growth_is_not_spread_over_answers_that_were_counted_before(tray, itemises):
    state = tray.state(itemises=itemises)
    for minutes in range(3):
        state.book(fresh(1000), MONDAY + 60 * minutes)
    tray.total()
    state.book(fresh(4000), NOON)
    state.book(fresh(4000), NOON + 60)
    assert tray.by("day", "input_tokens") == {"2026-10-12": 3000, "2026-10-14": 8000}


def test_history_from_before_the_bridge_stays_on_its_own_days(tray):
    state, journal = tray.state(), tray.journal()
    state.book(fresh(1000), MONDAY)
    tray.total()
    journal.call(fresh(400), tray.now)
    tray.total()  # Hermes has not booked the call yet.
    state.book(fresh(400), tray.now)
    assert tray.by("day", "input_tokens") == {"2026-10-12": 1000, "2026-10-14": 400}


def test_a_first_import_keeps_unrecorded_calls_off_the_recorded_days(tray):
    state = tray.state()
    state.book(fresh(1000), MONDAY)
    state.book(fresh(4000), NOON)
    tray.journal().call(fresh(4000), NOON)
    assert tray.by("day", "input_tokens") == {"2026-10-12": 1000, "2026-10-14": 4000}


def test_a_commit_that_reaches_only_the_log_is_seen_and_the_files_are_left_alone(tray):
    state = tray.state()
    state.book()
    tray.total()
    main = state.path.read_bytes()
    state.book()
    log = state.path.with_name("state.db-wal").read_bytes()
    assert tokens(tray.total()) == 21_000
    assert (state.path.read_bytes(), state.path.with_name("state.db-wal").read_bytes()) == (
        main,
        log,
    )


def test_an_unfinished_write_leaves_the_last_figures_marked_stale(tray):
    state = tray.state()
    state.db.execute("PRAGMA journal_mode = DELETE")
    state.book()
    tray.total()
    state.book()
    state.db.execute("BEGIN EXCLUSIVE")
    state.session(cwd="/moved")
    report = tray("report")
    assert (report["stale"], report["total"]["cost_usd"]) == (True, 0.0088)
    assert tray.run("doctor").status == 1
    state.db.execute("COMMIT")
    report = tray("report")
    assert (report["stale"], report["total"]["cost_usd"]) == (False, 0.0176)


def test_a_damaged_then_restored_database_takes_nothing_away(tray, tmp_path):
    state = tray.state()
    state.book()
    state.db.execute("VACUUM INTO ?", (str(tmp_path / "backup.db"),))
    state.book()
    state.db.close()
    assert tray.total()["calls"] == 2
    for leftover in tray.home.glob("state.db-*"):
        leftover.unlink()
    state.path.write_bytes(b"not a database" * 1000)
    assert (tray("report")["stale"], tray.total()["calls"]) == (True, 2)
    os.replace(tmp_path / "backup.db", state.path)
    assert (tray("report")["stale"], tray.total()["calls"]) == (False, 2)


def test_absurd_totals_are_set_aside_and_counted(tray):
    state = tray.state()
    state.book()
    state.book(fresh(-5), session="negative")
    state.book(fresh(1e30), session="huge")
    assert tray.by("session") == {"s1": 0.0088}
    assert "Absurd totals" in tray.run("doctor").out


def test_a_quiet_ledger_is_not_written_to(tray):
    tray.state().book()
    tray.journal().call(at=time.time())
    tray.total()
    watcher = sqlite3.connect(tray.data / "ledger.db")
    before = watcher.execute("PRAGMA data_version").fetchone()
    tray.total()
    assert watcher.execute("PRAGMA data_version").fetchone() == before
    watcher.close()
