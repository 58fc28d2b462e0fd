import pytest
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tests.rigs.app import open_page, settle
from tests.rigs.sources import NOON
from tray_app.present.actions import Attention, ShowFailure
from tray_app.ui.window.window import PAGES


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


@pytest.mark.parametrize(
    ("theme", "resting", "chosen"),
    [("light", "#5b626d", "#0b7480"), ("dark", "#a3aab5", "#4cc3cf")],
)
def test_each_page_has_its_own_icon_in_the_colours_of_the_theme(
    start, tray, theme, resting, chosen
):
    tray("config", "set", "display.theme", theme)
    shell = start()
    open_page(shell, "ledger")
    shapes = set()
    for place in range(len(PAGES)):
        for mode, colour in ((QIcon.Mode.Normal, resting), (QIcon.Mode.Selected, chosen)):
            image = shell.window.sidebar.item(place).icon().pixmap(32, 32, mode).toImage()
            pixels = [image.pixelColor(x, y) for x in range(32) for y in range(32)]
            assert colour in {pixel.name() for pixel in pixels if pixel.alpha() == 255}
        shapes.add(tuple(pixel.alpha() for pixel in pixels))
    assert len(shapes) == len(PAGES)


def test_a_model_keeps_its_colour_where_it_ranks_differently(start, tray):
    journal = tray.journal()
    journal.call()
    for n in range(3):
        journal.call(at=NOON + n, session="busy", model="mystery")
    shell = start()
    ledger, speed = open_page(shell, "ledger"), open_page(shell, "speed")
    by_cost, by_calls = ([(r.key, r.colour) for r in p.table.table.rows] for p in (ledger, speed))
    assert by_cost == [("house", 0), ("mystery", 1)]
    assert by_calls == [("mystery", 1), ("house", 0)]
    assert [(line.name, line.colour) for line in speed.chart.plot.series] == by_calls


def shrink(shell):
    for _turn in range(3):  # Each level of the layout follows in the next event.
        shell.window.resize(800, 540)
        settle(shell)
        QApplication.processEvents()


@pytest.mark.parametrize("language", ["en", "zh_CN"])
def test_every_page_fits_a_small_window_whatever_an_alert_names(start, tray, language):
    tray("config", "set", "display.language", language)
    tray.journal().call()
    shell, name = start(), "x" * 300
    for page in PAGES:
        open_page(shell, page)
        shell.window.act(ShowFailure(name))
        shell.window.banner.show_attentions([Attention(name, name, link=name)])
        shrink(shell)
        assert shell.window.size().toTuple() == (800, 540), page
        assert shell.window.banner.widget().width() <= shell.window.banner.width()


@pytest.mark.parametrize("name", ["ledger", "speed"])
def test_a_small_window_shows_rows_under_a_banner(shell, name):
    table = open_page(shell, name).table
    shell.window.banner.show_attentions([Attention("Title", "Text")] * 3)
    shrink(shell)
    in_sight = table.view.viewport().visibleRegion().boundingRect()
    assert in_sight.height() >= 2 * table.view.rowHeight(0)


def test_a_column_with_no_badge_leaves_its_room_to_the_names(start, tray):
    tray.journal().call(model="house", source="a-source-with-a-name-far-longer-than-its-column")
    shell = start()
    view = open_page(shell, "sessions").listing.table.view
    shrink(shell)
    assert view.columnWidth(view.model().columnCount() - 1) <= 1


def test_display_settings_lead_with_the_theme_and_end_with_milliseconds(shell):
    first, *_others, last = open_page(shell, "settings").tab.editors
    assert (first.key, last.key) == ("display.theme", "icon.redraw_gap_ms")
