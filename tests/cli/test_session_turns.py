import pytest

from tests.rigs.conversations import Conversation
from tests.rigs.sources import NOON
from tray_app.service.demo.run import SampleJournal
from tray_app.service.demo.sample_agents import dear_session


def test_a_sessions_turns_are_printed_and_their_parts_add_up(tray):
    Conversation(tray.journal(), "s1").call(tool="read_file", result=40_000).call()
    (turn,) = tray("sessions", "s1")["turns"]
    # 11,100 tokens in; then these from the cache, with 10,100 more; and 100 out each time.
    assert turn["cost_usd"] == pytest.approx((21_200 * 2 + 11_100 * 0.2 + 200 * 10) / 1e6)
    parts = [*turn["tools"], turn["answers"], turn["earlier_context"], turn["delegated"]]
    assert sum(part["cost_usd"] for part in parts) == pytest.approx(turn["cost_usd"])
    assert (turn["tools"][0]["name"], turn["tools"][0]["added_tokens"]) == ("read_file", 10_000)
    printed = tray.run("sessions", "s1").out
    assert printed.index("Turn 1") < printed.index("read_file") < printed.index("Earlier context")


def test_the_parts_of_an_unpriced_turn_have_no_cost(tray):
    Conversation(tray.journal(), "s1", model="mystery").calls(2)
    (turn,) = tray("sessions", "s1")["turns"]
    assert [part["cost_usd"] for part in (turn, *turn["tools"], turn["answers"])] == [None] * 3
    assert "$0.00" not in tray.run("sessions", "s1").out


def test_the_demos_dear_session_has_six_turns_though_each_ends_with_its_last_call(tray):
    (home,) = tray.workspace().homes
    records = list(dear_session(home, NOON - 20_000))
    home.state_db.unlink()
    SampleJournal(home).append(records)
    turns = tray("sessions", records[0]["session"])["turns"]
    assert len(turns) == 6
    long = turns[3]
    assert (long["calls"], long["waiting"]) == (52, {"times": 2, "duration_ms": 1_800_000})
