"""Qt's model of a plain table, and the delegate that paints its cells."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from tray_app.present.table import Cell, Column, Row, Table
from tray_app.ui.parts.text import tooltip_text
from tray_app.ui.theme import Theme

PADDING, SWATCH, BADGE_PADDING = 8, 16, 14
LONG_TEXT_CHARS = 24
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_Role = Qt.ItemDataRole
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class TableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = Table((), ())
        self.marks: dict[int, str] = {}

    def show_table(self, table: Table, marks: dict[int, str]) -> None:
        """`marks` follow the titles of columns."""
        self.beginResetModel()
        self.table, self.marks = table, marks
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        cell = self.table.rows[index.row()].cells[index.column()]
        text = f"{cell.text} {cell.note}".strip()
        return (
            text
            if role == _Role.DisplayRole
            else tooltip_text(cell.hint or (text if len(text) > LONG_TEXT_CHARS else ""))
        )

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == _Role.TextAlignmentRole:
            return _RIGHT if column.is_numeric else _LEFT
        # A long title over short figures takes two lines, and leaves the room to the names.
        title = column.title
        if column.is_numeric and len(title) > 10:
            title = title.replace(" ", "\n", 1)
        return title + self.marks.get(section, "") if role == _Role.DisplayRole else None


class CellPainter(QStyledItemDelegate):
    def __init__(self, model: TableModel, theme: Theme, *, is_total: bool) -> None:
        super().__init__(model)
        self._model = model
        self._theme = theme
        self._is_total = is_total

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        theme, table = self._theme, self._model.table
        row, column = table.rows[index.row()], table.columns[index.column()]
        cell, box = row.cells[index.column()], option.rect
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, theme.tone("raised"))
        painter.fillRect(box.left(), box.bottom(), box.width(), 1, theme.tone("line"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        room = QRectF(box).adjusted(PADDING, 0, -PADDING, -1)
        if index.column() == 0 and row.colour is not None:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.series_colour(row.colour))
            painter.drawRoundedRect(QRectF(room.left(), room.center().y() - 4.5, 9, 9), 2, 2)
            room.adjust(SWATCH, 0, 0, 0)
        painter.setFont(cell_font(option.font, column, self._is_total))
        if column.is_badge:
            self._paint_badge(painter, cell, room)
        else:
            self._paint_text(painter, cell, room, column)
        painter.restore()

    def _paint_text(self, painter: QPainter, cell: Cell, room: QRectF, column: Column) -> None:
        metrics = painter.fontMetrics()
        for text, tone in ((cell.text, cell.tone), (cell.note, "quiet")):
            shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()) + 2)
            painter.setPen(self._theme.tone(tone))
            painter.drawText(room, _RIGHT if column.is_numeric else _LEFT, shown)
            taken = metrics.horizontalAdvance(shown + " ")
            if column.is_numeric:  # Figures stay in line, and a note goes before them.
                room.adjust(0, 0, -taken, 0)
            else:
                room.adjust(taken, 0, 0, 0)

    def _paint_badge(self, painter: QPainter, cell: Cell, room: QRectF) -> None:
        if cell.text:
            metrics = painter.fontMetrics()
            width, height = (
                metrics.horizontalAdvance(cell.text) + BADGE_PADDING,
                metrics.height() + 3,
            )
            badge = QRectF(room.right() - width, room.center().y() - height / 2, width, height)
            painter.setPen(self._theme.tone(cell.tone or "line"))
            painter.drawRoundedRect(badge, height / 2, height / 2)
            painter.setPen(self._theme.tone(cell.tone or "quiet"))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, cell.text)


def cell_font(base: QFont, column: Column, is_total: bool) -> QFont:
    font = QFont(base)
    font.setBold(is_total)
    if column.is_badge:
        font.setPointSizeF(base.pointSizeF() * 0.85)
    return font


def width_needed(base: QFont, column: Column, place: int, rows: list[Row], is_total: bool) -> int:
    metrics = QFontMetrics(cell_font(base, column, is_total))
    texts = sorted({f"{r.cells[place].text} {r.cells[place].note}".rstrip() for r in rows}, key=len)
    widest = max(map(metrics.horizontalAdvance, texts[-3:]), default=0)
    badge = BADGE_PADDING if column.is_badge else 0
    swatch = SWATCH if place == 0 and any(row.colour is not None for row in rows) else 0
    return widest + 2 * PADDING + 2 + badge + swatch
