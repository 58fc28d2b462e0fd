"""The popup's rows. Only those in sight are worded and painted, and one has a body under it."""

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QListView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from tray_app.domain.i18n import _
from tray_app.present.meter.agent_rows import AgentRow
from tray_app.present.meter.popup import Rows
from tray_app.present.selection import Selection
from tray_app.ui.meter.row_body import RowBody
from tray_app.ui.meter.row_painter import RowPainter
from tray_app.ui.parts.layout import height_at
from tray_app.ui.parts.text import tooltip_text
from tray_app.ui.theme import Theme

Index = QModelIndex | QPersistentModelIndex
_TOP = QModelIndex()


class _Model(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows({})
        self.keys: list[Selection] = []

    def row_at(self, place: int) -> AgentRow:
        return self.rows.words[self.keys[place]]()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole):
            return self.row_at(index.row()).spoken
        if role == Qt.ItemDataRole.ToolTipRole:
            row = self.row_at(index.row())
            lines = (row.title, row.doing, row.place, row.cost_hint())
            return tooltip_text("\n".join(filter(None, lines)))
        return None


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "AgentList") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view = self._view
        has_focus = view.hasFocus() and index == view.currentIndex()
        row = view.row_at(index.row())
        view.row_painter.paint(painter, view.visualRect(index), row, has_focus=has_focus)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        view = self._view
        body_px = view.body.height() if index.row() == view.open_place else 0
        return QSize(0, view.row_painter.height + body_px)


class AgentList(QListView):
    chosen = Signal(object)

    def __init__(self, theme: Theme, body: RowBody) -> None:
        super().__init__()
        self.body = body
        self.open_place: int | None = None
        self.row_painter = RowPainter(theme, QApplication.font())
        self._model = _Model()
        body.setParent(self.viewport())
        self.setObjectName("agents")
        self.setAccessibleName(_("Agents"))
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setSelectionMode(QListView.SelectionMode.NoSelection)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # A click would otherwise scroll a tall open row away from under the pointer.
        self.setAutoScroll(False)
        self.clicked.connect(self._choose)

    def row_at(self, place: int) -> AgentRow:
        return self._model.row_at(place)

    def show_rows(self, rows: Rows) -> None:
        model, keys = self._model, list(rows.words)
        open_place = None if rows.open_key is None else keys.index(rows.open_key)
        if rows.opened:
            self.body.show_row(rows.opened)
        self.body.setVisible(rows.opened is not None)
        if (keys, open_place) == (model.keys, self.open_place):
            model.rows = rows
        else:
            current, scrolled = self.currentIndex(), self.verticalScrollBar().value()
            key = model.keys[current.row()] if current.isValid() else None
            model.beginResetModel()
            model.rows, model.keys, self.open_place = rows, keys, open_place
            model.endResetModel()
            self.doItemsLayout()
            self.setCurrentIndex(model.index(keys.index(key) if key in keys else 0))
            self.verticalScrollBar().setValue(scrolled)
        self.viewport().update()

    def fit(self, width: int, most_px: int) -> None:
        closed_px = len(self._model.keys) * self.row_painter.height
        body_px = 0 if self.open_place is None else height_at(self.body, width)
        if body_px and closed_px + body_px > most_px:
            width -= self.verticalScrollBar().sizeHint().width()
            body_px = self.body.heightForWidth(width) if self.body.hasHeightForWidth() else body_px
        self.setFixedHeight(min(most_px, closed_px + body_px))
        if self.body.size() != QSize(width, body_px):
            self.body.setFixedSize(width, body_px)
            self.doItemsLayout()

    def show_open_row(self) -> None:
        if self.open_place is not None:
            self.scrollTo(self._model.index(self.open_place))

    def updateGeometries(self) -> None:
        super().updateGeometries()
        self.verticalScrollBar().setSingleStep(self.row_painter.height // 3)
        self._place_body()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_body()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab brings the open row's links into sight."""
        has_moved = QWidget.focusNextPrevChild(self, forward)
        if self.body.focusWidget() is QApplication.focusWidget():
            self.show_open_row()
        return has_moved

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(self.currentIndex())
            return
        before = self.currentIndex()
        super().keyPressEvent(event)
        if self.currentIndex() != before:
            self.scrollTo(self.currentIndex())

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid() and index.row() != self.open_place:
            self.chosen.emit(self._model.keys[index.row()])

    def _place_body(self) -> None:
        if self.open_place is not None:
            top = (self.open_place + 1) * self.row_painter.height
            self.body.move(0, top - self.verticalScrollBar().value())
