"""A sortable table whose total stays in sight."""

from typing import NamedTuple

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QSizePolicy, QTableView, QWidget

from tray_app.domain.i18n import _
from tray_app.present.table import Row, Table
from tray_app.present.tidy import tidied
from tray_app.ui.parts.layout import column
from tray_app.ui.parts.table_model import CellPainter, TableModel, width_needed
from tray_app.ui.parts.text import Label
from tray_app.ui.theme import Theme

MEASURED_ROWS = 200
NARROWEST_TEXT_PX = 110


class Sort(NamedTuple):
    column: int
    descending: bool


class TableView(QWidget):
    """Enter or a click opens a row. S sorts by the current cell's column."""

    chosen = Signal(object, int)
    sort_changed = Signal()
    end_reached = Signal()

    def __init__(
        self,
        theme: Theme,
        name: str,
        *,
        sorts_itself: bool = True,
        narrowest_text_px: int = NARROWEST_TEXT_PX,
    ) -> None:
        super().__init__()
        self._given = self.table = Table((), ())
        self.sort: Sort | None = None
        self._sorts_itself = sorts_itself
        self._narrowest_text_px = narrowest_text_px
        self._widths: list[int] = []
        self.model, self.total_model = TableModel(self), TableModel(self)
        self.view = _view(self.model, theme, name, is_total=False)
        self._total = _view(self.total_model, theme, _("Total"), is_total=True)
        self.empty, self._notes = (
            Label(look="quiet", wrap=True),
            Label(look="quiet small", wrap=True),
        )
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.empty.setMinimumHeight(80)
        self._notes.setContentsMargins(8, 6, 0, 0)
        layout = column(self.view, self._total, self.empty, self._notes, gap=0)
        layout.setStretch(0, 1000)
        layout.addStretch(1)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.view.horizontalHeader().sectionClicked.connect(self.sort_by)
        self.view.clicked.connect(self._choose)
        self.view.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.view.horizontalScrollBar().valueChanged.connect(
            self._total.horizontalScrollBar().setValue
        )

    def show_table(self, table: Table) -> None:
        if table != self._given:
            self._given, self.table = table, tidied(table)
            self._arrange()

    def sort_by(self, place: int) -> None:
        if not (self._sorts_itself or self.table.columns[place].sort_key):
            return
        if self.sort and self.sort.column == place:
            self.sort = Sort(place, descending=not self.sort.descending)
        else:
            self.sort = Sort(place, descending=self.table.columns[place].is_numeric)
        self._arrange()
        self.sort_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        current = self.view.currentIndex()
        if current.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(current)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._share_width()

    def _arrange(self) -> None:
        table, view = self.table, self.view
        rows = list(table.rows)
        marks = {}
        if self.sort and self.sort.column < len(table.columns):
            place, descending = self.sort.column, self.sort.descending
            marks[place] = " ▾" if descending else " ▴"
            if self._sorts_itself:
                known = [row for row in rows if row.cells[place].value is not None]
                known.sort(key=lambda row: row.cells[place].value, reverse=descending)  # type: ignore[arg-type,return-value]
                rows = known + [row for row in rows if row.cells[place].value is None]
        position, current = view.verticalScrollBar().value(), view.currentIndex()
        at = (current.row(), current.column())
        totals = [table.total] if table.total and rows else []
        self.model.show_table(table._replace(rows=rows), marks)
        self.total_model.show_table(table._replace(rows=totals), {})
        view.setCurrentIndex(self.model.index(*at))
        view.verticalScrollBar().setValue(position)
        view.setVisible(bool(rows))
        self._total.setVisible(bool(totals))
        self.empty.setText(table.empty)
        self.empty.setVisible(not rows)
        self._notes.setText("\n".join(table.notes))
        self._notes.setVisible(bool(table.notes))
        self._measure(rows, totals)

    def _measure(self, rows: list[Row], totals: list[Row]) -> None:
        font, header = self.view.font(), self.view.horizontalHeader()
        self._widths = [
            max(
                width_needed(font, heading, place, rows[:MEASURED_ROWS], False),
                width_needed(font, heading, place, totals, True),
                header.sectionSizeHint(place),
            )
            if not heading.is_badge or any(row.cells[place].text for row in rows)
            else 0
            for place, heading in enumerate(self.table.columns)
        ]
        self._share_width()

    def _share_width(self) -> None:
        """Figures keep their width. Names take what is left, or give way first."""
        widths, view, columns = list(self._widths), self.view, self.table.columns
        if not widths:
            return
        texts = [n for n, c in enumerate(columns) if not (c.is_numeric or c.is_badge)] or [0]
        spare = self.width() - view.verticalScrollBar().sizeHint().width() - sum(widths)
        while (
            spare < 0
            and widths[widest := max(texts, key=widths.__getitem__)] > self._narrowest_text_px
        ):
            widths[widest] -= 4
            spare += 4
        breathing = min(14, max(0, spare) // len(widths))
        widths = [width + breathing for width in widths]
        widths[max(texts, key=widths.__getitem__)] += max(0, spare) - breathing * len(widths)
        for place, width in enumerate(widths):
            view.setColumnWidth(place, width)
            self._total.setColumnWidth(place, width)
        content = self.model.rowCount() * view.verticalHeader().defaultSectionSize()
        bar = view.horizontalScrollBar().sizeHint().height() if spare < 0 else 0
        view.setMaximumHeight(view.horizontalHeader().sizeHint().height() + content + bar + 1)

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(self.model.table.rows[index.row()], index.column())

    def _scrolled(self, position: int) -> None:
        if position and position == self.view.verticalScrollBar().maximum():
            self.end_reached.emit()


class _View(QTableView):
    def keyboardSearch(self, search: str) -> None:
        if search.lower() == "s" and self.currentIndex().isValid():
            self.horizontalHeader().sectionClicked.emit(self.currentIndex().column())


def _view(model: TableModel, theme: Theme, name: str, *, is_total: bool) -> QTableView:
    view = _View()
    view.setModel(model)
    view.setItemDelegate(CellPainter(model, theme, is_total=is_total))
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 14)
    header = view.horizontalHeader()
    header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    header.setHighlightSections(False)
    header.setMinimumSectionSize(1)
    if is_total:
        header.hide()
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        view.setFixedHeight(view.verticalHeader().defaultSectionSize())
        view.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    view.hide()
    return view
