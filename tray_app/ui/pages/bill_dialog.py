"""Check a bill: a dropped or chosen export, or a typed total."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QFormLayout, QFrame, QLineEdit, QWidget

from tray_app.domain.bills.records import PROVIDERS, Bill
from tray_app.domain.days import DayRange, iso
from tray_app.domain.i18n import _
from tray_app.domain.prices import RouteRule
from tray_app.present.actions import ShowDone
from tray_app.present.bill import ADOPTING, BillView, Finding, bill_view
from tray_app.present.prices import repriced_text
from tray_app.present.typed_day import typed_day
from tray_app.service.features.bills.check import check_bill
from tray_app.service.features.bills.reading import read_bill, total_bill, typed_total
from tray_app.service.features.prices.own_prices import set_rules
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.figures import Cards
from tray_app.ui.parts.layout import column, height_at, panel, refill, row, scrolled
from tray_app.ui.parts.text import Button, Label, drop_down, named

WIDTH, MOST_FINDINGS_PX, AMOUNT_PX = 660, 280, 84


class BillDialog(TaskDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, _("Check a bill"), _("Check the total"))
        self.setAcceptDrops(True)
        self.cancel.setText(_("Close"))
        month = DayRange.named("month", context.today)
        self.provider = named(drop_down(PROVIDERS), _("Provider"))
        self.total = named(QLineEdit(placeholderText="USD"), _("Total"))
        self.first = named(QLineEdit(iso(month.first)), _("First day"))
        self.last = named(QLineEdit(iso(month.last)), _("Last day"))
        typed = QFormLayout()
        typed.addRow(
            _("Or a total"), row(self.provider, self.total, self.first, Label("–"), self.last)
        )
        invitation = Label(_("Drop the CSV export of OpenRouter, Anthropic or OpenAI here."))
        choose = Button(_("Choose a file…"), self._choose)
        self.subject, self.cards = Label(look="strong"), Cards()
        self._findings = column(gap=10)
        self._list = panel(self._findings)
        self._area = scrolled(self._list)
        self.outcome = panel(column(self.subject, self.cards, self._area, gap=10))
        self.outcome.hide()
        drop = panel(row(invitation, None, choose), "card", margins=(14, 16))
        self.lay_out(drop, typed, self.outcome, width=WIDTH)

    def proceed(self) -> None:
        days = DayRange.between(typed_day(self.first.text()), typed_day(self.last.text()))
        nano = typed_total(self.total.text())
        self._check(partial(total_bill, self.provider.currentData(), nano, days))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _file_in(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _file_in(event.mimeData()):
            event.acceptProposedAction()
            self._check(partial(read_bill, Path(path)))

    def _choose(self) -> None:
        kinds = "CSV (*.csv *.tsv *.txt)"
        path, _kind = QFileDialog.getOpenFileName(self, _("Check a bill"), "", kinds)
        if path:
            self._check(partial(read_bill, Path(path)))

    def _check(self, read: Callable[[], Bill]) -> None:
        def work(workspace: Workspace) -> tuple[Bill, BillView]:
            bill = read()
            return bill, bill_view(check_bill(workspace, bill), workspace.today)

        # One at a time, or a slow file's answer could replace a later one's.
        if self.go.isEnabled():
            self.say("")
            self.outcome.hide()
            self.start(work, lambda checked: self._show(*checked), only_reads=True)

    def _show(self, bill: Bill, view: BillView) -> None:
        self.subject.setText(view.title)
        self.cards.show_figures(view.figures)
        notes = [*view.notes]
        if any(finding.prices for finding in view.findings):
            notes.append(_(ADOPTING))
        refill(
            self._findings,
            *(self._finding(bill, finding) for finding in view.findings),
            *(Label(note, "quiet", wrap=True) for note in notes),
            None,
        )
        self.outcome.show()
        for child in self._list.children():
            if isinstance(child, QWidget) and self._findings.indexOf(child) >= 0:
                child.show()
        self._area.setFixedHeight(min(MOST_FINDINGS_PX, height_at(self._list, WIDTH - 64) + 4))

    def _finding(self, bill: Bill, finding: Finding) -> QFrame:
        amount = Label(finding.amount, "strong")
        amount.setMinimumWidth(AMOUNT_PX)
        amount.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        layout = row(amount, Label(finding.text, wrap=True), gap=12)
        layout.setStretch(1, 1)
        if finding.prices:
            adopt = Button(_("Adopt this rate"), partial(self._adopt, bill, finding.prices))
            layout.addWidget(adopt, alignment=Qt.AlignmentFlag.AlignTop)
        return panel(layout)

    def _adopt(self, bill: Bill, prices: Sequence[RouteRule]) -> None:
        def adopted(calls: int) -> None:
            self.context.act(ShowDone(repriced_text(calls)))
            if self.isVisible():
                self._check(lambda: bill)

        if self.go.isEnabled():
            self.start(lambda space: set_rules(space, prices, reprice=True, merge=True), adopted)


def _file_in(dropped: QMimeData) -> str:
    urls = dropped.urls()
    return urls[0].toLocalFile() if len(urls) == 1 else ""
