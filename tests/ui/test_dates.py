from datetime import date

import pytest
from PySide6.QtCore import QDate
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCalendarWidget, QPushButton

from tests.rigs.app import open_page
from tray_app.domain.days import DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.present import axes, formats
from tray_app.present.typed_day import typed_day
from tray_app.ui.pages.range_bar import DatesDialog

DECEMBER_1 = date(2026, 12, 1).toordinal()


@pytest.fixture
def bar(start):
    bar = open_page(start(), "ledger").range
    bar.ask_dates()
    return bar


def test_typed_dates_are_the_dates_shown(bar):
    dialog = bar.findChild(DatesDialog)
    QTest.keyClicks(dialog.focusWidget(), "2026-12-01\t")
    QTest.keyClicks(dialog.focusWidget(), "2027-1-2\r")
    assert bar.days == (DECEMBER_1, DECEMBER_1 + 32)
    assert bar.more.text() == "Dec 1, 2026 – Jan 2, 2027 ▾"


def test_an_ambiguous_date_is_named_and_the_calendar_replaces_it(bar):
    dialog = bar.findChild(DatesDialog)
    QTest.keyClicks(dialog.edits[0], "01/10/2026\r")
    assert "“01/10/2026” is not a date like" in dialog.message.text()
    assert bar.choice == "month"
    next(b for b in dialog.findChildren(QPushButton) if b.text() == "Calendar…").click()
    dialog.findChild(QCalendarWidget).clicked.emit(QDate(2026, 10, 3))
    assert dialog.edits[0].text() == "2026-10-03"


@pytest.mark.parametrize(
    "text",
    [
        " 2026-12-01\n",
        "2026/12/1",
        "2026.12.01",
        "20261201",
        "2026年12月1日",
        "２０２６－１２－０１",
        "2026\u201112\u201101",
        "Dec 1, 2026",
        "1 december 2026",
    ],
)
def test_usual_forms_of_a_date_are_read(text):
    assert typed_day(text) == DECEMBER_1


@pytest.mark.parametrize("text", ["", "12/1", "26-12-01", "2026-02-30", "0026-12-01", "2026121"])
def test_what_is_not_one_date_is_refused(text):
    with pytest.raises(WrongInputError, match=f"“{text}”"):
        typed_day(text)


def test_a_range_outside_this_year_shows_its_year():
    assert formats.day_range(DayRange(DECEMBER_1, DECEMBER_1 + 1), DECEMBER_1) == "Dec 1 – Dec 2"
    assert formats.day_range(DayRange(DECEMBER_1, DECEMBER_1), DECEMBER_1 + 31) == "Dec 1, 2026"
    ticks = axes.day_ticks(DayRange(DECEMBER_1 + 29, DECEMBER_1 + 32))
    assert [text for _day, text in ticks] == ["Dec 30, 2026", "Dec 31", "Jan 1, 2027", "Jan 2"]
