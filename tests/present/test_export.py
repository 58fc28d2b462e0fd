import csv
import io
from datetime import date

import pytest

from tray_app.domain.days import DayRange
from tray_app.present.export import dated_name

FIRST, TODAY = date(2026, 10, 1).toordinal(), date(2026, 10, 14).toordinal()


def test_each_row_ends_with_its_dates_and_the_first_column_is_still_key(tray):
    tray.journal().call(model="=模型")
    header, row = csv.reader(io.StringIO(tray.run("report", "--range", "month", "--csv").out))
    assert (header[:3], header[-2:]) == (["key", "label", "calls"], ["since", "until"])
    assert (row[0], row[-2:]) == ("'=模型", ["2026-10-01", "2026-10-14"])


@pytest.mark.parametrize(
    ("days", "name"),
    [
        (DayRange(FIRST, TODAY), "hermes-x-2026-10-01-to-2026-10-14"),
        (DayRange(FIRST, FIRST), "hermes-x-2026-10-01"),
        (DayRange(), "hermes-x-start-to-2026-10-14"),
    ],
)
def test_a_file_is_named_for_its_dates(days, name):
    assert dated_name("x", days, TODAY) == name


def test_sessions_name_their_dates_too(tray):
    tray.journal().call()
    (row,) = csv.DictReader(io.StringIO(tray.run("sessions", "--range", "7d", "--csv").out))
    assert (row["session_id"], row["since"], row["until"]) == ("s1", "2026-10-08", "2026-10-14")


@pytest.mark.parametrize("command", [("report",), ("sessions",)])
def test_a_file_for_excel_is_the_same_csv_after_a_byte_order_mark(tray, tmp_path, command):
    tray.journal().call(model="模型")
    tray.state().session(title="Zebra")
    assert tray.run(*command, "--excel", tmp_path / "out.csv").status == 0
    printed = tray.run(*command, "--csv").out.encode()
    assert (tmp_path / "out.csv").read_bytes() == b"\xef\xbb\xbf" + printed
