"""Journals are read by more than one ledger, and a ledger can be lost, restored or erased."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.rigs.collecting import collecting
from tests.rigs.hermes import wait_until
from tests.rigs.sources import DAY, NOON
from tests.rigs.tray import Tray
from tray_app.service.features import daily_copy

BILLED = {"reported": {"prompt": 10_000, "completion": 500, "cached": 9000, "cost": 0.05}}


def record(tray, days_ago, calls=1):
    """Reviews at $0.05 each: only the journal knows of them."""
    at = NOON - days_ago * DAY
    journal = tray.journal(day=daily_copy._utc_day(at))
    for _ in range(calls):
        journal.call(at=at, session=f"s{days_ago}", purpose="background_review", **BILLED)
    return journal.path


def gaps(tray):
    return {c["id"]: c["text"] for c in tray("doctor")["checks"] if "degraded" in c["title"]}


def says_no_gaps(tray):
    return "No gaps" in tray.run("doctor").out


@pytest.fixture
def second(tray, tmp_path):
    other = Tray(tmp_path)
    other.environment["HERMES_TRAY_HOME"] = str(tmp_path / "second")
    yield other
    other.close()


def test_journals_stay_for_thirty_days_and_a_second_data_folder_catches_up(tray, second):
    kept, expired = record(tray, 30), record(tray, 31)
    assert second.total()["cost_usd"] == tray.total()["cost_usd"] == 0.1
    assert (kept.exists(), expired.exists()) == (True, False)
    record(tray, 0)
    assert second.total()["cost_usd"] == tray.total()["cost_usd"] == 0.15
    assert says_no_gaps(tray) and says_no_gaps(second)


def test_journals_that_a_ledger_never_read_are_a_named_gap(tray, second):
    second.total()
    record(tray, 5), record(tray, 40), record(tray, 41)
    assert (tray.total()["calls"], second.total()["calls"]) == (3, 1)
    assert "up to 2026-09-04" in gaps(second)["journal_removed"]
    assert (says_no_gaps(second), says_no_gaps(tray)) == (False, True)


def test_the_oldest_journals_give_way_before_the_cap_stops_the_bridge(tray, monkeypatch):
    files = [record(tray, days_ago, calls=10) for days_ago in (0, 3, 4, 5)]
    monkeypatch.setattr(daily_copy, "JOURNALS_KEPT_BYTES", files[0].stat().st_size * 2.5)
    assert tray.total()["calls"] == 40
    assert [file.exists() for file in files] == [True, True, False, False]


@pytest.mark.parametrize("lose", [os.remove, lambda path: path.write_bytes(b"")])
def test_a_lost_ledger_is_rebuilt_from_the_daily_copy(tray, lose):
    record(tray, 40)
    tray.total()
    record(tray, 0)
    tray.total()
    lose(tray.data / "ledger.db")
    assert tray.total()["cost_usd"] == 0.1
    assert tray("rates", "list")["own"][0]["model"] == "house"
    assert list(gaps(tray)) == ["ledger_lost"]
    with closing(sqlite3.connect(tray.data / "ledger.db")) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_a_ledger_lost_with_its_copies_says_what_is_gone(tray):
    record(tray, 40), record(tray, 0)
    tray.total()
    for path in (tray.data / "ledger.db", *tray.data.glob("backups/*")):
        path.unlink()
    assert tray.total()["calls"] == 1
    assert "Without a daily copy" in gaps(tray)["ledger_lost"]
    assert "journal_removed" in gaps(tray)


@pytest.mark.skipif(os.name == "nt", reason="an open file cannot be removed")
@pytest.mark.parametrize("lose", [os.remove, lambda path: path.write_bytes(b"")])
def test_a_running_collector_rebuilds_a_ledger_lost_under_it(tray, lose):
    record(tray, 40)
    tray.total()
    with collecting(tray):
        lose(tray.data / "ledger.db")
        record(tray, 0)
        wait_until(lambda: tray.total()["calls"] == 2)
    assert tray.total()["cost_usd"] == 0.1


def test_an_old_back_up_and_a_daily_copy_catch_up_when_restored(tray, tmp_path):
    tray.run("data", "backup", tmp_path / "old.zip")
    record(tray, 9, calls=2)
    tray.total()
    (daily,) = tray.data.glob("backups/*")
    untouched = daily.read_bytes()
    record(tray, 5)
    for source in (tmp_path / "old.zip", shutil.copy(daily, tmp_path / "daily.db")):
        assert tray.run("data", "restore", source, "--yes").status == 0
        assert (tray.total()["cost_usd"], says_no_gaps(tray)) == (0.15, True)
    assert (tmp_path / "daily.db").read_bytes() == untouched


def test_calls_that_a_restore_cannot_bring_back_are_counted(tray, tmp_path):
    tray.run("data", "backup", tmp_path / "old.zip")
    journal = record(tray, 5, calls=3)
    tray.total()
    journal.unlink()
    tray.run("data", "restore", tmp_path / "old.zip", "--yes")
    assert "could not bring back: 3." in gaps(tray)["not_restored"]


def test_erase_removes_what_it_can_and_names_the_rest(tray, monkeypatch):
    record(tray, 0)
    tray.total()
    remove = shutil.rmtree

    def refuse_journals(path, **options):
        if "plugin-data" in str(path):
            raise PermissionError(13, "Permission denied", "journal")
        remove(path, **options)

    monkeypatch.setattr(shutil, "rmtree", refuse_journals)
    status, _, err = tray.run("data", "erase", "--yes")
    assert (status, "Everything was erased" in err) == (1, False)
    assert f"{tray.home / 'plugin-data' / 'hermes-tray'}: Permission denied" in err
    assert not (tray.data / "backups").exists()
    assert b"house" not in (tray.data / "ledger.db").read_bytes()


def test_erase_removes_a_corrupt_ledger_too(tray):
    (tray.data / "ledger.db").write_bytes(b"secret" * 10_000)
    assert tray.run("data", "erase", "--yes").status == 0
    assert b"secret" not in b"".join(path.read_bytes() for path in tray.data.iterdir())
