import os
import socket

import pytest

from tests.rigs.sources import DAY, NOON


def listed(tray, *words):
    return [session["session_id"] for session in tray("sessions", *words)["sessions"]]


def three_sessions(tray):
    journal, state = tray.journal(), tray.state()
    for session, at in (("old", NOON - DAY), ("ended", NOON), ("live", tray.now - 60)):
        journal.call(at=at, session=session, ttft_ms=300)
        journal.add("tool", at, session, name="terminal", duration_ms=5, failed=False)
        state.book(at=at, session=session)
    return journal, state


def detail_rows(tray):
    query = "SELECT (SELECT count(*) FROM events), count(ttft_ms) FROM entries"
    return tray.workspace().ledger.db.execute(query).fetchone()


def test_clearing_keeps_day_totals_and_live_counters_and_a_new_import_brings_nothing_back(tray):
    _, state = three_sessions(tray)
    days, status = tray("report", "--range", "all", "--by", "day"), tray("status")
    assert tray.run("clear-history").status == 2
    assert tray("clear-history", "--yes")["cleared_sessions"] == 2
    state.session("old", ended_at=NOON)
    assert listed(tray) == ["live"]
    assert (tray("report", "--range", "all", "--by", "day"), tray("status")) == (days, status)
    assert tray.by("session") == {"live": 0.0088, None: 0.0176}
    assert detail_rows(tray) == (1, 1)
    assert tray.run("sessions", "old").status == 2


def test_the_session_on_display_keeps_its_counters_until_another_follows(tray):
    journal, _ = three_sessions(tray)
    tray.now += 3600
    tray("clear-history", "--yes")
    assert (listed(tray), tray("status")["session"]["tps"]) == ([], 100)
    journal.call(at=tray.now, session="next")
    assert listed(tray) == ["next"]
    assert detail_rows(tray) == (0, 0)


def test_cleared_calls_can_still_gain_a_price(tray):
    journal = tray.journal()
    journal.call(model="mystery")
    journal.call(at=NOON + 1, session="later")
    tray("clear-history", "--yes")
    tray.price_house("mystery")
    assert tray.total()["cost_usd"] == 0.0176


def test_history_can_be_capped_or_turned_off(tray):
    tray("config", "set", "history.max_sessions", "2")
    journal, _ = three_sessions(tray)
    assert listed(tray) == ["live", "ended"]
    tray("config", "set", "history.enabled", "off")
    journal.call(at=tray.now, session="live")
    assert (listed(tray), tray.total()["calls"]) == (["live"], 4)


def test_a_reset_restarts_live_counters_and_touches_neither_ledger_nor_hermes(tray):
    journal, _ = three_sessions(tray)
    tray.total()
    files = [tray.data / "ledger.db", tray.home / "state.db", journal.path]
    before = [file.read_bytes() for file in files]
    tray("reset")
    assert [file.read_bytes() for file in files] == before
    assert tray("status")["session"]["llm_calls"] == 0
    assert tray("status", "--session", "ended")["session"]["llm_calls"] == 1
    journal.call(at=tray.now + 9, session="live")
    session = tray("status")["session"]
    assert (session["llm_calls"], session["tools"], session["duration_ms"]) == (1, [], 5000)
    tray("reset", "--all")
    assert tray("status", "--session", "ended")["session"]["llm_calls"] == 0
    assert tray.total()["calls"] == 4


def test_live_totals_cover_open_sessions_of_running_processes(tray):
    for session, pid in (("running", os.getpid()), ("also", os.getpid()), ("killed", 2**22 + 7)):
        journal = tray.journal()
        journal.add("writer", 3.9e9, pid=pid, machine=socket.gethostname())
        journal.call(at=tray.now - 60, session=session)
    journal = tray.journal()
    journal.call(at=tray.now - 60, session="closed")
    journal.add("close", tray.now - 50, "closed")
    live = tray("status")["live"]
    assert (sorted(live["session_ids"]), live["cost_usd"]) == (["also", "running"], 0.0176)


def test_sessions_are_searched_and_sorted(tray):
    journal = tray.journal()
    journal.add("turn_start", NOON, "a-1", source="cli", project="/work/Site_100%")
    journal.call(session="a-1")
    journal.call((0, 0, 0, 9000, 0), NOON + 9, "b-2", source="telegram")
    journal.call(at=NOON + 20, session="c-3", model="Mystery")
    found = {
        word: listed(tray, "--search", word) for word in ("site", "%", "TELE", "myst", "b-2", "'")
    }
    assert list(found.values()) == [["a-1"], ["a-1"], ["b-2"], ["c-3"], ["b-2"], []]
    assert (listed(tray), listed(tray, "--sort", "cost")) == (
        ["c-3", "b-2", "a-1"],
        ["b-2", "a-1", "c-3"],
    )


def test_speed_compares_models_on_recorded_main_calls(tray):
    journal = tray.journal()
    for n in range(21):
        at, duration_ms = (NOON - DAY, 10_000) if n < 7 else (NOON, 5000)
        journal.call(at=at, duration_ms=duration_ms, ttft_ms=100 * (n + 1))
    journal.call(purpose="background_review", duration_ms=1)
    tray.state().book(session="imported")
    assert tray("speed", "--range", "7d")["rows"][0]["calls"] == 21
    for _ in range(4):
        journal.call(None, outcome="error")
    (row,) = tray("speed", "--range", "7d")["rows"]
    assert (row["tps"], row["error_pct"]) == (75, 16)
    # The middle calls of the two days stream for 9.6 s and 3.6 s.
    assert row["trend_pct"] == pytest.approx(100 * (9.6 / 3.6 - 1))
    assert row["ttft_ms"] == {"median": 1100, "p95": 2000, "samples": 21}
    assert row["cost_per_call_usd"] == 0.0088


def test_search_ignores_letter_case_in_any_script_and_takes_wildcards_as_text(tray):
    journal = tray.journal()
    for session, project in (("a_1", "/Überblick"), ("ab1", "/ПРОЕКТ")):
        journal.add("turn_start", session=session, source="cli", project=project)
        journal.call(session=session)
    found = [listed(tray, "--search", word) for word in ("überblick", "Überblick", "проект", "A_1")]
    assert found == [["a_1"], ["a_1"], ["ab1"], ["a_1"]]
    assert listed(tray, "--search", "a" * 60_000) == []
    status, _out, err = tray.run("sessions", "--search", "a " * 21)
    assert (status, "at most 20 words" in err) == (2, True)


def test_sorting_by_cost_looks_past_cleared_sessions(tray):
    journal = tray.journal()
    for n in range(4):
        journal.call((9000, 0, 0, 9000, 0), NOON - DAY + n, f"cleared{n}")
    tray.run("clear-history", "--yes")
    journal.call(session="kept")
    assert listed(tray, "--sort", "cost", "--limit", 1) == ["kept"]


def test_clearing_keeps_the_time_that_calls_took(tray):
    journal = tray.journal()
    for duration_ms in (1000, 3000):
        journal.call(duration_ms=duration_ms)
    journal.call(at=NOON + 1, session="later", duration_ms=None)
    tray("clear-history", "--yes")
    journal.call(at=tray.now, duration_ms=2000)
    assert tray("status")["session"]["session_avg_tps"] == 1500 / 6


def test_clearing_keeps_apart_what_reports_tell_apart(tray):
    journal = tray.journal()
    for call in ({}, {"at": NOON - DAY}, {"model": "mystery"}, {"purpose": "vision"}):
        journal.call(**call)
        journal.call(**call)
    journal.call(reported={"cost": 0.03})
    journal.call(None, outcome="error")
    journal.call(at=NOON + 1, session="later")
    reports = [("report", "--range", "all", "--by", key) for key in ("day", "model", "purpose")]
    before = [tray(*words) for words in reports]
    assert tray("clear-history", "--yes")["cleared_sessions"] == 2
    assert [tray(*words) for words in reports] == before
