"""Opens and closes the popup, and keeps it filled."""

import time

from PySide6.QtCore import QObject, QTimer, Signal

from tray_app.present.meter.menu import actions
from tray_app.present.meter.popup import popup_content
from tray_app.present.selection import LATEST, Selection
from tray_app.ui.application import take_focus
from tray_app.ui.context import Context
from tray_app.ui.meter.popup import Popup
from tray_app.ui.meter.tray_icon import TrayIcon

# A click on the icon first takes the focus from an open popup, which closes it.
SAME_CLICK_S = 0.25


class PopupHost(QObject):
    changed = Signal()
    """It has opened or closed, or shows another session."""

    def __init__(self, context: Context, icon: TrayIcon) -> None:
        super().__init__()
        self._context = context
        self._icon = icon
        self._selection: Selection = LATEST
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self.fill)
        self._build()
        context.appearance.changed.connect(self._rebuild)

    @property
    def is_open(self) -> bool:
        return self._clock.isActive()

    @property
    def pinned_session(self) -> int | None:
        return self._selection if isinstance(self._selection, int) else None

    def toggle(self) -> None:
        if self.popup.isVisible():
            self.popup.hide()
        elif time.monotonic() - self.popup.hidden_at > SAME_CLICK_S:
            self.open()

    def open(self) -> None:
        self.fill()
        take_focus()
        self.popup.open_at(self._icon.geometry())
        self._clock.start()
        self.changed.emit()

    def select(self, selection: Selection) -> None:
        self._selection = selection
        self.changed.emit()
        self.fill()

    def fill(self) -> None:
        reading, now = self._context.reading(), self._context.workspace.now()
        self.popup.show_content(popup_content(reading, self._selection, now), actions(reading))

    def _build(self) -> None:
        self.popup = Popup(self._context.theme, self._context.act)
        self.popup.closed.connect(self._closed)
        self.fill()

    def _rebuild(self) -> None:
        self.popup.close()
        self.popup.deleteLater()
        self._build()

    def _closed(self) -> None:
        self._clock.stop()
        self.changed.emit()
