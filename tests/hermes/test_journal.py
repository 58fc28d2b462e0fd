import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rigs.sources import A


@pytest.mark.parametrize(
    "absurd",
    [
        {"usage": (-1, 0, 0, 0, 0)},
        {"usage": (float("nan"), 0, 0, 0, 0)},
        {"usage": (10**30, 0, 0, 0, 0)},
        {"at": 1e30},
        {"duration_ms": -5},
        {"model": "m" * 10**7},
        {"prompt": "p" * (2**20 + 9)},
    ],
    ids=range(7),
)
def test_an_absurd_record_is_set_aside_and_counted(tray, absurd):
    journal = tray.journal()
    journal.call()
    journal.call(**absurd)
    journal.call()
    assert tray.total()["cost_usd"] == 0.0176
    assert {n["kind"]: n["count"] for n in tray("status")["notices"]}["rejected"] == 1


def test_an_absurd_charge_gives_way_to_the_estimate(tray):
    tray.journal().call(reported={"cost": 1e30})
    assert tray.total()["cost_usd"] == 0.0088


def test_a_line_still_being_written_waits_for_its_end(tray):
    journal = tray.journal()
    line = journal.call_line()
    journal.write(line[:40])
    assert tray.total()["calls"] == 0
    journal.write(line[40:])
    assert (tray.total()["calls"], tray("status")["notices"]) == (1, [])


def test_records_of_a_newer_bridge_wait_for_a_newer_app(tray):
    journal = tray.journal(day="2026-01-01")
    journal.call()
    journal.call(v=3)
    assert tray.total()["calls"] == 1
    assert "newer bridge" in tray.run("doctor").out
    tray.now += 2 * 86_400
    tray.journal().call()
    tray.total()
    assert journal.path.exists()


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.dictionaries(st.sampled_from(["cost", "parts", "prompt"]), inner)
    ),
    max_leaves=6,
)
FIELDS = "kind at session usage reported duration_ms ttft_ms model endpoint step prompt outcome"


@given(st.dictionaries(st.sampled_from(FIELDS.split()), JSON, max_size=2), st.binary(max_size=20))
def test_no_line_breaks_the_reading_or_moves_a_total_absurdly(tray, changes, noise):
    before = tray.total()
    journal = tray.journal()
    journal.write(
        json.dumps(json.loads(journal.call_line()) | changes).encode() + b"\n" + noise + b"\n"
    )
    journal.call(A)
    after = tray.total()
    assert after["calls"] - before["calls"] in (1, 2)
    assert 500 <= after["output_tokens"] - before["output_tokens"] <= 10**8 + 500
    journal.path.unlink()
