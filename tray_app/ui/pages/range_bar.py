"""Today, 7 days, this month, all time, or any dates."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import QCalendarWidget, QFormLayout, QLineEdit, QWidget

from tray_app.domain.days import DayRange, iso
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.present import formats, wording
from tray_app.present.typed_day import typed_day
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.layout import row
from tray_app.ui.parts.text import Button, named


class RangeBar(QWidget):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.buttons = {
            key: Button(_(title), partial(self.choose, key))
            for key, title in wording.RANGES.items()
        }
        self._dates = Button("", self._ask_dates)
        layout = row(*self.buttons.values(), self._dates, gap=4)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        context.shared_scope.changed.connect(self._scope_changed)
        self._mark()

    @property
    def choice(self) -> str | DayRange:
        return self._context.shared_scope.choice

    @property
    def days(self) -> DayRange:
        return self._context.scope.days

    def choose(self, choice: str | DayRange) -> None:
        self._context.shared_scope.choose(choice)

    def _scope_changed(self) -> None:
        self._mark()
        if self.isVisibleTo(self.window()):  # Other pages are refreshed when they are turned to.
            self.changed.emit()

    def _mark(self) -> None:
        dated = isinstance(self.choice, DayRange)
        for key, button in (*self.buttons.items(), (self.choice if dated else "", self._dates)):
            button.setCheckable(True)
            button.setChecked(key == self.choice)
        today = self._context.today
        self._dates.setText(formats.day_range(self.days, today) if dated else _("Dates…"))

    def _ask_dates(self) -> None:
        self._mark()
        shown = DayRange.named("month", self._context.today) if self.choice == "all" else self.days
        DatesDialog(self._context, self, shown).open()


class DatesDialog(TaskDialog):
    def __init__(self, context: Context, bar: RangeBar, days: DayRange) -> None:
        super().__init__(context, bar, _("Choose dates"), _("Show"))
        self._bar = bar
        form = QFormLayout()
        self.edits: list[QLineEdit] = []
        for title, day in zip((_("First day"), _("Last day")), days, strict=True):
            # QDateEdit moves between its sections as keys arrive, and so misreads a typed date.
            edit = named(QLineEdit(iso(day), placeholderText="2027-01-31"), title)
            calendar = Button(_("Calendar…"), partial(self._open_calendar, edit))
            calendar.setAutoDefault(False)
            calendar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            form.addRow(title, row(edit, calendar))
            self.edits.append(edit)
        self.lay_out(form)
        self.edits[0].setFocus()
        self.edits[0].selectAll()

    def proceed(self) -> None:
        first, last = (typed_day(edit.text()) for edit in self.edits)
        self._bar.choose(DayRange.between(first, last))
        self.accept()

    def _open_calendar(self, edit: QLineEdit) -> None:
        calendar = QCalendarWidget(self)
        calendar.setWindowFlags(Qt.WindowType.Popup)
        calendar.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        calendar.setVerticalHeaderFormat(QCalendarWidget.VerticalHeaderFormat.NoVerticalHeader)
        with suppress(WrongInputError):
            day = iso(typed_day(edit.text()))
            calendar.setSelectedDate(QDate.fromString(day, Qt.DateFormat.ISODate))

        def take(chosen: QDate) -> None:
            edit.setText(chosen.toString(Qt.DateFormat.ISODate))
            calendar.close()

        calendar.clicked.connect(take)
        calendar.activated.connect(take)
        calendar.move(edit.mapToGlobal(edit.rect().bottomLeft()))
        calendar.show()
