"""Today, 7 days, this month, all time, or any dates."""

from datetime import date
from functools import partial

from PySide6.QtCore import QDate, QSettings, Signal
from PySide6.QtWidgets import QDateEdit, QFormLayout, QWidget

from tray_app.domain.days import DayRange
from tray_app.domain.i18n import _
from tray_app.present import formats, wording
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.layout import row
from tray_app.ui.parts.text import Button


class RangeBar(QWidget):
    changed = Signal()

    def __init__(self, context: Context, memory: QSettings, name: str, default: str) -> None:
        super().__init__()
        self._context, self._memory, self._key = context, memory, f"{name}/range"
        self.buttons = {
            key: Button(_(title), partial(self.choose, key))
            for key, title in wording.RANGES.items()
        }
        self._dates = Button("", self._ask_dates)
        layout = row(*self.buttons.values(), self._dates, gap=4)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        stored = str(memory.value(self._key, default))
        first, _dash, last = stored.partition("-")
        dated = (
            first.isdecimal()
            and last.isdecimal()
            and 0 < int(first) <= int(last) <= DayRange().last
        )
        named = stored if stored in self.buttons else default
        self.choice: str | DayRange = DayRange(int(first), int(last)) if dated else named
        self._mark()

    @property
    def days(self) -> DayRange:
        choice = self.choice
        return self._context.workspace.days(choice) if isinstance(choice, str) else choice

    def choose(self, choice: str | DayRange) -> None:
        self.choice = choice
        self._memory.setValue(
            self._key, choice if isinstance(choice, str) else "{}-{}".format(*choice)
        )
        self._mark()
        self.changed.emit()

    def _mark(self) -> None:
        dated = isinstance(self.choice, DayRange)
        for key, button in (*self.buttons.items(), (self.choice if dated else "", self._dates)):
            button.setCheckable(True)
            button.setChecked(key == self.choice)
        ends = dict.fromkeys(map(formats.day, self.days)) if dated else [_("Dates…")]
        self._dates.setText(" – ".join(ends))

    def _ask_dates(self) -> None:
        self._mark()
        shown = self._context.workspace.days("month") if self.choice == "all" else self.days
        DatesDialog(self._context, self, shown).open()


class DatesDialog(TaskDialog):
    def __init__(self, context: Context, bar: RangeBar, days: DayRange) -> None:
        super().__init__(context, bar, _("Choose dates"), _("Show"))
        self._bar = bar
        form = QFormLayout()
        self.edits = []
        for title, day in zip((_("First day"), _("Last day")), days, strict=True):
            edit = QDateEdit(QDate(*date.fromordinal(day).timetuple()[:3]))
            edit.setDisplayFormat("yyyy-MM-dd")
            edit.setCalendarPopup(True)
            form.addRow(title, edit)
            self.edits.append(edit)
        self.lay_out(form)

    def proceed(self) -> None:
        chosen = (edit.date() for edit in self.edits)
        first, last = (date(its.year(), its.month(), its.day()).toordinal() for its in chosen)
        self._bar.choose(DayRange.between(first, last))
        self.accept()
