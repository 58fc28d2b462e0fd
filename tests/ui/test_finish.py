import pytest

from tests.rigs.app import open_page
from tests.rigs.sources import NOON


@pytest.fixture
def shell(start, tray):
    journal = tray.journal()
    journal.call(session="priced")
    journal.call(at=NOON + 1, session="odd", model="mystery")
    return start()


def test_only_the_exception_wears_a_badge_and_the_rule_is_said_once(shell):
    ledger = open_page(shell, "ledger").table.table
    sessions = open_page(shell, "sessions").listing.table.table
    assert [row.cells[-2].text for row in ledger.rows] == ["", "set a price"]
    assert [row.cells[-1].text for row in sessions.rows] == ["set a price", ""]
    rule = "Costs are estimated from token prices, unless marked."
    assert ledger.notes == sessions.notes == [rule]
