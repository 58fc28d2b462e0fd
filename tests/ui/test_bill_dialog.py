import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QPushButton

from tests.rigs import bills
from tests.rigs.app import open_page, settle
from tray_app.ui.pages.bill_dialog import BillDialog


def button(parent, text):
    return next(one for one in parent.findChildren(QPushButton) if one.text() == text)


def drop(dialog, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    keys = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    dialog.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))


def figures(dialog):
    return [view.value.text() for view in dialog.cards.views]


@pytest.fixture
def shell(tray, start):
    tray.price_house("house-4.5")
    bills.record(tray, bills.openai_cost, [bills.Call(tray.now - 60, (10**6, 0, 0, 10**6))])
    return start()


@pytest.fixture
def dialog(shell):
    page = open_page(shell, "ledger")
    button(page, "Check a bill…").click()
    return page.findChild(BillDialog)


def test_one_click_adopts_the_rate_of_a_dropped_bill(tray, shell, dialog):
    call = bills.Call(tray.now - 60, (10**6, 0, 0, 10**6), rates=(3, 0, 0, 15))
    drop(dialog, bills.save(tray, bills.openai_cost, [call]))
    settle(shell)
    assert figures(dialog) == ["$18.00", "$12.00", "+$6.00"]
    button(dialog, "Adopt this rate").click()
    settle(shell)
    assert figures(dialog) == ["$18.00", "$18.00", "$0.00"]


def test_a_typed_total_is_checked_and_a_wrong_one_named(shell, dialog):
    dialog.provider.setCurrentText("OpenAI")
    dialog.total.setText("lots")
    dialog.go.click()
    assert "“lots” is not an amount" in dialog.message.text()
    dialog.total.setText("$12,50")
    dialog.go.click()
    settle(shell)
    assert figures(dialog) == ["$12.50", "$12.00", "+$0.50"]
