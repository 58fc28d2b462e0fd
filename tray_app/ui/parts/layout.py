"""Rows, columns and framed panels."""

from typing import TypeVar

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

Part = QWidget | QLayout | None
"""None is a stretch."""
Box = TypeVar("Box", bound=QBoxLayout)


def row(*parts: Part, gap: int = 8) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, gap)


def column(*parts: Part, gap: int = 8) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, gap)


def panel(layout: QLayout, look: str = "", margins: tuple[int, int] = (0, 0)) -> QFrame:
    frame = QFrame()
    frame.setProperty("look", look.split())
    layout.setContentsMargins(*margins, *margins)
    frame.setLayout(layout)
    return frame


def rule() -> QFrame:
    return panel(row(), "rule")


def scrolled(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setWidget(content)
    return area


class Wrapping(QWidget):
    """Two rows side by side, or one under the other where that is too wide."""

    def __init__(self, first: QHBoxLayout, second: QHBoxLayout) -> None:
        super().__init__()
        self._rows = first, second
        self._box = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._box.setContentsMargins(0, 0, 0, 0)
        _filled(self._box, self._rows, first.spacing())

    def minimumSizeHint(self) -> QSize:
        widest = max(one.minimumSize().width() for one in self._rows)
        return QSize(widest, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            needed = sum(one.minimumSize().width() for one in self._rows) + self._box.spacing()
            ways = QBoxLayout.Direction
            way = ways.LeftToRight if needed <= self.width() else ways.TopToBottom
            if way != self._box.direction():  # Setting it asks for another layout.
                self._box.setDirection(way)
        return super().event(event)


def refill(layout: QBoxLayout, *parts: Part) -> None:
    """Replace a layout's widgets."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
    _filled(layout, parts, layout.spacing())


def height_at(widget: QWidget, width: int) -> int:
    """As its contents are now. Qt itself would notice a change only in the next event."""
    for frame in (*reversed(widget.findChildren(QFrame)), widget):
        if layout := frame.layout():
            layout.activate()
    height = widget.heightForWidth(width)
    return height if height > 0 else widget.sizeHint().height()


def _filled(box: Box, parts: tuple[Part, ...], gap: int) -> Box:
    box.setSpacing(gap)
    for part in parts:
        if part is None:
            box.addStretch(1)
        elif isinstance(part, QLayout):
            box.addLayout(part)
        else:
            box.addWidget(part)
    return box
