import pytest

from tray_app.domain.entry import Flag
from tray_app.domain.totals import Totals
from tray_app.present.formats import Money
from tray_app.present.reports import cost_cell
from tray_app.present.table import Column, Row, Table
from tray_app.present.tidy import tidied


@pytest.mark.parametrize(
    ("dollars", "shown"),
    [
        ([8.41, 0.0161, 0.0004, 0], ["$8.41", "$0.02", "<$0.01", "$0.00"]),
        ([0.69, 0.0161, 0.00001, 0], ["$0.6900", "$0.0161", "<$0.0001", "$0.0000"]),
        ([0.69, 0.05], ["$0.69", "$0.05"]),
    ],
)
def test_a_column_has_one_number_of_decimals_and_no_cost_becomes_zero(tray, dollars, shown):
    money = Money(tray.workspace().settings)
    totals = [Totals(estimated_nano=round(usd * 1e9), flags=Flag.ESTIMATED) for usd in dollars]
    rows = [Row([cost_cell(one, money)]) for one in totals]
    table = tidied(Table([Column("Cost")], rows, total=rows[1]))
    assert [row.name for row in table.rows] == shown
    assert table.total.name == shown[1]
