"""A notification in a small window of our own, for where the desktop shows none."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QPushButton, QVBoxLayout

from tray_app.domain.i18n import _
from tray_app.present.actions import Action
from tray_app.present.notifications import Button, Notification

WIDTH = 340
SHOWN_MS = 30_000


class Banner(QFrame):
    asked = Signal(object)
    finished = Signal()

    def __init__(self, notification: Notification) -> None:
        kind = Qt.WindowType
        flags = kind.Tool | kind.FramelessWindowHint | kind.WindowStaysOnTopHint
        super().__init__(None, flags | kind.WindowDoesNotAcceptFocus)
        self.notification = notification
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        title, text = _label(notification.title), _label(notification.text)
        title.setStyleSheet("font-weight: 600")
        column = QVBoxLayout(self)
        column.addWidget(title)
        column.addWidget(text)
        column.addLayout(self._buttons())
        self.setFixedSize(WIDTH, column.totalHeightForWidth(WIDTH))
        if not notification.is_urgent:
            QTimer.singleShot(SHOWN_MS, self, self.finished.emit)

    def mouseReleaseEvent(self, _event: QMouseEvent) -> None:
        self._choose(self.notification.action)

    def _buttons(self) -> QHBoxLayout:
        row = QHBoxLayout()
        row.addStretch()
        for button in (Button(_("Open"), self.notification.action), *self.notification.buttons):
            widget = QPushButton(button.text)
            widget.clicked.connect(partial(self._choose, button.action))
            row.addWidget(widget)
        close = QPushButton(_("Close"))
        close.clicked.connect(self.finished)
        row.addWidget(close)
        return row

    def _choose(self, action: Action) -> None:
        self.finished.emit()
        self.asked.emit(action)


def _label(text: str) -> QLabel:
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
