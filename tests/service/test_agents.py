"""`status` with no collector running: the states come from the journal alone. A call is $0.0088."""

import pytest

from tests.rigs.sources import NOON


@pytest.fixture
def journal(tray):
    tray.now = NOON + 30
    return tray.journal()


def agents(tray):
    return {agent["session_id"]: agent for agent in tray("status")["agents"]}


def states(tray):
    return [(agent["session_id"], agent["state"]) for agent in tray("status")["agents"]]


def begin(journal, session="s1", at=NOON):
    journal.add("turn_start", at, session, source="cli")
    journal.call(at=at + 6, session=session)


def test_the_most_urgent_comes_first(tray, journal):
    for session in ("busy", "asks", "done", "failed"):
        begin(journal, session)
    journal.add("wait", NOON + 7, "asks", what="question")
    journal.add("turn_end", NOON + 8, "done")
    journal.add("turn_end", NOON + 9, "failed", outcome="failed")
    assert states(tray) == [
        ("asks", "needs_you"),
        ("busy", "working"),
        ("failed", "failed"),
        ("done", "done"),
    ]
    assert agents(tray)["asks"]["waiting_for"] == "question"


def test_an_answered_wait_clears_and_is_not_tool_time(tray, journal):
    begin(journal)
    journal.add("wait", NOON + 7, what="approval")
    journal.add("wait", NOON + 27, what="approval", waited_ms=20_000)
    journal.add(
        "tool", NOON + 28, name="terminal", duration_ms=21_000, waited_ms=20_000, failed=False
    )
    assert states(tray) == [("s1", "working")]
    assert tray("status")["session"]["tools"][0]["duration_ms"] == 1000


def test_a_wait_outlasts_the_half_hour_in_which_a_session_is_live(tray, journal):
    begin(journal)
    journal.add("wait", NOON + 7, what="question")
    tray.now += 3 * 3600
    assert states(tray) == [("s1", "needs_you")]


def test_subagents_are_folded_into_their_conversation(tray, journal):
    begin(journal)
    for child in ("c1", "c2"):
        journal.add("subagent", NOON + 7, child, parent="s1", ended=False)
        begin(journal, child, NOON + 8)
    (agent,) = agents(tray).values()
    assert (agent["cost_usd"], agent["working_subagents"]) == (0.0264, 2)
    assert agent["turn"] == {"calls": 3, "cost_usd": 0.0264, "duration_ms": 30_000}
    journal.add("wait", NOON + 20, "c2", what="approval")
    assert states(tray) == [("s1", "needs_you")]


def test_the_turn_is_the_running_one_else_the_last(tray, journal):
    begin(journal, at=NOON - 100)
    journal.add("turn_end", NOON - 90)
    assert agents(tray)["s1"]["turn"] == {"calls": 1, "cost_usd": 0.0088, "duration_ms": 10_000}
    journal.add("turn_start", NOON + 20)
    assert agents(tray)["s1"]["turn"] == {"calls": 0, "cost_usd": 0, "duration_ms": 10_000}


def test_silence_stalls_a_fatal_error_fails_and_a_finished_row_leaves(tray, journal):
    for session in ("quiet", "refused", "closed"):
        begin(journal, session)
    journal.call(None, NOON + 8, "refused", outcome="error", http_status=401)
    journal.add("turn_end", NOON + 9, "closed")
    journal.add("close", NOON + 9, "closed")
    assert states(tray) == [("quiet", "working"), ("refused", "failed"), ("closed", "done")]
    tray.now = NOON + 1000
    assert states(tray) == [("quiet", "stalled"), ("refused", "failed")]


def test_context_and_the_cost_of_a_cold_cache(tray, journal):
    for n, prompt in enumerate((90_000, 20_000, 24_000, 28_000)):
        usage = (1000, prompt - 1000, 0, 500, 0)
        journal.call(usage, NOON + 5 * n, context_limit=200_000, compress_at=100_000)
    agent = agents(tray)["s1"]
    assert agent["context"] == {
        "tokens": 28_000,
        "limit": 200_000,
        "compress_at": 100_000,
        "calls_until_compression": 18,
    }
    # 28,500 tokens at $2; or 28,000 at $0.20 and 500 at $2.
    assert (agent["cache"]["cold_call_usd"], agent["cache"]["warm_call_usd"]) == (0.057, 0.0066)
    assert agent["cache"]["warm_until"] == "2026-10-14T12:05:10.000Z"


def test_an_interrupted_turn_is_over_but_not_done(tray, journal):
    begin(journal)
    journal.add("turn_end", NOON + 8, outcome="interrupted")
    assert states(tray) == [("s1", "stopped")]
    assert agents(tray)["s1"]["turn"]["duration_ms"] == 8000
