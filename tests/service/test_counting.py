"""Ways in which meters are known to miscount, each with its right value."""

from tests.rigs.sources import DAY, NOON, A
from tests.rigs.tray import tokens


def test_a_call_seen_by_the_bridge_and_in_hermes_database_is_one_call(tray):
    journal = tray.journal()
    journal.call()
    tray.total()
    tray.state().book()
    journal.path.with_name("2026-10-15-copy.jsonl").write_bytes(journal.path.read_bytes())
    for _restart in range(2):
        assert (tray.total()["calls"], tray.total()["cost_usd"]) == (1, 0.0088)


def test_two_calls_with_the_same_counts_are_two_calls(tray):
    journal = tray.journal()
    journal.call()
    journal.call()
    assert (tray.total()["calls"], tray.total()["cost_usd"]) == (2, 0.0176)


def test_cached_tokens_are_neither_counted_nor_removed_twice(tray):
    journal = tray.journal()
    journal.call(
        None, session="raw", reported={"prompt": 10_000, "cached": 9000, "completion": 500}
    )
    journal.call(A, session="normalised")
    assert tray.by("session") == {"raw": 0.0088, "normalised": 0.0088}


def test_cache_hit_and_savings_count_writes(tray):
    tray.journal().call((1000, 6000, 3000, 0, 0))
    total = tray.total()
    assert (total["cache_hit_pct"], total["cost_usd"], total["cache_savings_usd"]) == (
        60,
        0.0107,
        0.0093,
    )


def test_cache_writes_that_are_never_read_make_savings_negative(tray):
    tray.journal().call((0, 0, 3000, 0, 0))
    assert tray.total()["cache_savings_usd"] == -0.0015


def test_reasoning_is_inside_output(tray):
    tray.journal().call((0, 0, 0, 1000, 600), duration_ms=10_000)
    session = tray("status")["session"]
    assert (tokens(session), session["cost_usd"], session["tps"]) == (1000, 0.01, 100)
    assert session["reasoning_tokens"] == 600


def test_a_route_that_drops_thinking_tokens_costs_at_least_its_figure(tray):
    tray.journal().call((0, 0, 0, 200, 0), provider="gemini")
    assert "at least $0.002" in tray.run("report").out


def test_running_totals_are_not_added_to_each_other(tray):
    state = tray.state(itemises=False)
    for total in (10_000, 15_000, 15_000, 18_000):
        state.session(input_tokens=total, api_call_count=total // 1000, model="house")
        assert tokens(tray.total()) == total


def test_a_session_continued_after_compression_is_one_conversation(tray):
    state = tray.state(itemises=False)
    state.book((15_000, 0, 0, 0, 0), session="first")
    state.session("first", ended_at=NOON + 1, end_reason="compression")
    state.book((4000, 0, 0, 0, 0), NOON + 60, "second")
    tray.total()
    state.session("second", parent_session_id="first")
    assert [(s["session_id"], tokens(s)) for s in tray("sessions")["sessions"]] == [
        ("first", 19_000)
    ]
    assert tokens(tray("status", "--session", "second")["session"]) == 19_000


def test_deleting_a_session_in_hermes_changes_nothing(tray):
    state = tray.state()
    state.book(at=NOON - DAY)
    before = tray("report", "--range", "all", "--by", "day")
    state.delete("s1")
    assert tray("report", "--range", "all", "--by", "day") == before
    assert before["total"]["cost_usd"] == 0.0088


def test_subagents_roll_up_without_being_added_twice(tray):
    journal, parent = tray.journal(), "cron_abc123_20261014_120000"
    for session, cents in ((parent, 10), ("one", 20), ("two", 20), ("grandchild", 5)):
        journal.call((0, 0, 0, cents * 1000, 0), session=session)
    for child, its_parent in (("grandchild", "one"), ("one", parent), ("two", parent)):
        journal.add("subagent", session=child, parent=its_parent, ended=False)
        tray.total()
    detail = tray("sessions", parent)
    assert tray.total()["cost_usd"] == 0.55
    assert (detail["session"]["cost_usd"], detail["with_subagents"]["cost_usd"]) == (0.10, 0.55)
    rolled_up = {s["session_id"]: s["with_subagents"]["cost_usd"] for s in detail["subagents"]}
    assert rolled_up == {"one": 0.25, "two": 0.20, "grandchild": 0.05}
    assert tray.by("job") == {"abc123": 0.55}


def test_side_calls_come_from_hermes_database_under_their_purpose(tray):
    tray.journal().call()
    state = tray.state()
    state.book()
    state.book((20_000, 0, 0, 1000, 0), task="compression", provider="auto")
    assert tray.by("purpose") == {"main": 0.0088, "compression": 0.05}
    assert tray.by("provider") == {"custom": 0.0588}


def test_a_side_call_with_no_route_is_counted_and_its_price_labelled_inferred(tray):
    tray.state().book(
        (1000, 0, 0, 0, 0), task="vision", provider="", url="", model="claude-sonnet-4-6"
    )
    (call,) = tray("sessions", "s1")["calls"]
    assert (call["cost_usd"], call["approximate"]) == (0.003, True)
    assert "route inferred" in call["pricing"]["source"]


def test_a_call_without_usage_is_flagged_and_adds_nothing_to_speed(tray):
    journal = tray.journal()
    for usage in (A, A, A, None):
        journal.call(usage)
    session = tray("status")["session"]
    assert (session["calls"], session["calls_without_usage"]) == (4, 1)
    assert (session["tps"], session["session_avg_tps"]) == (100, 100)
    assert "at least $0.0264" in tray.run("status").out


def test_a_model_change_gives_two_rows_also_where_hermes_books_one(tray):
    tray.price_house("dear", times=10)
    journal, state = tray.journal(), tray.state(itemises=False)
    for model in ("house", "dear"):
        journal.call(model=model)
        state.book(model=model)
    assert tray.by("model") == {"house": 0.0088, "dear": 0.088}


def test_speed_is_a_ratio_of_sums(tray):
    journal = tray.journal()
    journal.call((1, 0, 0, 100, 0), duration_ms=1000)
    journal.call((1, 0, 0, 100, 0), duration_ms=9000)
    assert tray("status")["session"]["tps"] == 20


def test_failed_attempts_slow_the_session_average_but_not_tps(tray):
    journal = tray.journal()
    journal.call(None, outcome="error", duration_ms=5000)
    journal.call(A, NOON + 35, duration_ms=5000)
    session = tray("status")["session"]
    assert (session["tps"], session["session_avg_tps"], session["failed_calls"]) == (100, 50, 1)
    assert session["ttft_ms"] == {"median": None, "mean": None, "samples": 0}


def test_tps_looks_at_the_last_ten_calls(tray):
    journal = tray.journal()
    for n, duration_ms in enumerate([50_000] + [5000] * 10):
        journal.call(at=NOON + n, duration_ms=duration_ms, ttft_ms=100 if n else 1200)
    journal.add("tool", NOON + 20, name="terminal", duration_ms=25_000, failed=False)
    session = tray("status")["session"]
    assert (session["tps"], session["session_avg_tps"], session["tool_share_pct"]) == (100, 55, 20)
    assert session["ttft_ms"] == {"median": 100, "mean": 200, "samples": 11}
    assert session["duration_ms"] == 70_000


def test_calls_with_no_session_count_in_the_totals(tray):
    tray.journal().call(session="")
    status = tray("status")
    assert (status["session"], status["today"]["cost_usd"]) == (None, 0.0088)


def test_one_id_with_two_starts_in_two_profiles_is_two_sessions(tray):
    tray.state().book()
    tray.state("work").book(at=NOON + 0.25)
    assert tray.by("profile") == {"default": 0.0088, "work": 0.0088}


def test_a_late_supplement_corrects_its_call(tray):
    journal = tray.journal()
    number = journal.call(None, outcome="cut", duration_ms=4000)
    assert tray.total()["cost_usd"] is None
    journal.add("supplement", call=number, usage=A, duration_ms=5000, ttft_ms=700)
    tray.state().book()
    session = tray("status")["session"]
    assert (session["calls"], session["cost_usd"], session["tps"]) == (1, 0.0088, 100)
    assert session["ttft_ms"]["median"] == 700
