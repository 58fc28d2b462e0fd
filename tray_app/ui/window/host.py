"""Builds the window when an action needs it, and again in a new theme or language."""

from PySide6.QtCore import QObject, Qt, Signal

from tray_app.present.actions import OpenPage, WindowAction
from tray_app.service.features.meter.reading import Reading
from tray_app.ui.application import take_focus
from tray_app.ui.context import Context
from tray_app.ui.window.window import Window, page_for


class WindowHost(QObject):
    idle = Signal()
    """The window is closed, and no task that it began is left to finish or to fail."""
    _may_be_idle = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._has_tray = True
        self.window: Window | None = None
        context.appearance.changed.connect(self._rebuild)
        context.tasks.busy_changed.connect(self._may_be_idle)
        # Queued, because a task's failure or a rebuild opens the window again at once.
        self._may_be_idle.connect(self._tell_if_idle, Qt.ConnectionType.QueuedConnection)

    def expect_use(self, is_likely: bool) -> None:
        """In this process there is nothing to start."""

    def act(self, action: WindowAction) -> None:
        if self.window is None:
            self.window = Window(self._context, page_for(action))
            self.window.closed.connect(self._closed)
            self.window.show_reading(self._context.reading(), self._has_tray)
        take_focus()
        self.window.come_forward()
        self.window.act(action)

    def show_reading(self, reading: Reading, has_tray: bool) -> None:
        self._has_tray = has_tray
        if self.window:
            self.window.show_reading(reading, has_tray)

    def close(self) -> None:
        if self.window:
            self.window.close()

    def _rebuild(self) -> None:
        if self.window:
            self.window.close()
            self.act(OpenPage())

    def _closed(self) -> None:
        self.window = None
        self._may_be_idle.emit()

    def _tell_if_idle(self) -> None:
        if self.window is None and not self._context.tasks.unanswered:
            self.idle.emit()
