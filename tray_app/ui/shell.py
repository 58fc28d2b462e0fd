"""Ties the icon, the popup, the window and the collector's thread together."""

import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from tray_app.present.actions import Action
from tray_app.present.alerts import alert_words
from tray_app.present.formats import Money
from tray_app.present.language import apply_language
from tray_app.present.meter.attention import opening
from tray_app.present.meter.menu import actions
from tray_app.present.meter.selection import LATEST, Selection
from tray_app.service.features.alerts.stored import SessionAlert, snooze
from tray_app.service.features.meter.reading import Reading
from tray_app.service.features.sessions.live import Resets
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.ui.context import Context
from tray_app.ui.loader import Loader
from tray_app.ui.theme import apply_theme, theme_for
from tray_app.ui.tray_icon import TrayIcon

if TYPE_CHECKING:
    from tray_app.service.background.loop import BackgroundLoop
    from tray_app.ui.connect_dialog import ConnectDialog
    from tray_app.ui.popup import Popup
    from tray_app.ui.window.window import Window

# A click on the icon first takes the focus from an open popup, which closes it.
SAME_CLICK_S = 0.25


def _icon_class(app: QApplication) -> type[TrayIcon]:
    if app.platformName() != "cocoa":
        return TrayIcon
    from tray_app.ui.menu_bar_item import MenuBarItem

    return MenuBarItem


class Shell(QObject):
    """Shows the icon first. Everything else is imported and built after that, or on first use."""

    reading_shown = Signal()
    _heard = Signal(object)
    _alerted = Signal(object)
    _raised = Signal()

    def __init__(self, app: QApplication, workspace: Workspace, first: Reading) -> None:
        super().__init__()
        self._app = app
        self._workspace = workspace
        self.reading = first
        self._selection: Selection = LATEST
        self._look: object = None
        self._loop: BackgroundLoop | None = None
        self._thread: threading.Thread | None = None
        self.popup: Popup | None = None
        self.window: Window | None = None
        self.dialog: ConnectDialog | None = None
        self.context = Context(
            workspace, theme_for("light"), Loader(workspace), Loader(workspace), self.act
        )
        self.icon = _icon_class(app)(self.act, first)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._fill_popup)
        self.icon.clicked.connect(self._toggle_popup)
        self.icon.host_appeared.connect(self._fill_window)
        self._heard.connect(self._show)
        self._alerted.connect(self._notify)
        self._raised.connect(self._raise)
        app.styleHints().colorSchemeChanged.connect(self._apply_look)

    def start(self) -> None:
        from tray_app.api.outputs import Outputs
        from tray_app.service.background.loop import BackgroundLoop
        from tray_app.service.background.meter import Screen

        # The interface's thread gets the interpreter back sooner while history is imported.
        sys.setswitchinterval(0.001)
        own = self._workspace.another()
        screen = Screen(self._heard.emit, self._alerted.emit, self._raised.emit)
        self._loop = BackgroundLoop(own, Outputs(own), screen)
        self._thread = threading.Thread(target=self._loop.run, name="collector", daemon=True)
        self._thread.start()
        self._apply_look()
        if not self.icon.has_host:
            self._open_page(None)

    def stop(self) -> None:
        self.icon.close()
        for widget in (self.window, self.popup, self.dialog):
            if widget:
                widget.close()
        if self._loop and self._thread:
            self._loop.stop()
            self._thread.join(5)

    def act(self, action: Action) -> None:
        handlers: dict[str, Callable[[Any], object]] = {
            "popup": lambda _none: self._open_popup(),
            "page": self._open_page,
            "select": self._select,
            "connect": lambda _none: self._open_dialog(),
            "reset": lambda session: self._task(lambda space: Resets(space).reset(session)),
            "snooze": lambda alert: self._task(lambda space: snooze(space, alert)),
            "set": self._set,
            "refresh": lambda _none: self._loop.wake() if self._loop else None,
            "quit": lambda _none: self._app.exit(),
        }
        if action.name in handlers:
            handlers[action.name](action.argument)
        else:
            self._open_page(None).act(action)

    def _show(self, reading: Reading) -> None:
        before, self.reading = self.reading, reading
        if reading.settings is not before.settings:
            self._apply_look()
        self.icon.show_reading(reading)
        if self.popup and self.popup.isVisible():
            self._fill_popup()
        self._fill_window()
        follows_remotes = (
            reading.snapshot and reading.snapshot.session and reading.snapshot.session.session.host
        )
        if (
            reading.survey
            and not before.survey
            and reading.survey.is_untouched
            and not follows_remotes
        ):
            self._open_dialog()
        self.reading_shown.emit()

    def _notify(self, raised: SessionAlert) -> None:
        title, text, _tone = alert_words(raised, Money(self.reading.settings))
        self.icon.notify(title, text, opening(raised))
        if not self.icon.has_host:
            self._open_page(None)

    def _apply_look(self) -> None:
        """A new theme or language rebuilds what is open."""
        from tray_app.ui.popup import Popup

        values = self._workspace.settings
        theme = theme_for(values[settings.THEME])
        look = (theme, apply_language(self._workspace))
        if look == self._look:
            return
        self._look, self.context = look, self.context._replace(theme=theme)
        reopen = self.window is not None
        for widget in (self.window, self.popup):
            if widget:
                widget.close()
                widget.deleteLater()
        self.window = None
        apply_theme(self._app, theme)
        self.popup = Popup(theme, self.act)
        self.popup.closed.connect(self._popup_closed)
        self._fill_popup()
        self.icon.show_reading(self.reading)
        if reopen:
            self._open_page(None)

    def _toggle_popup(self) -> None:
        if self.popup and self.popup.isVisible():
            self.popup.hide()
        elif self.popup and time.monotonic() - self.popup.hidden_at > SAME_CLICK_S:
            self._open_popup()

    def _open_popup(self) -> None:
        if self.popup:
            self._fill_popup()
            self.popup.open_at(self.icon.geometry())
            self._clock.start()
            self._focus()

    def _popup_closed(self) -> None:
        self._clock.stop()
        self._focus()

    def _fill_popup(self) -> None:
        if self.popup:
            from tray_app.present.meter.popup import popup_content

            content = popup_content(self.reading, self._selection, self._workspace.now())
            self.popup.show_content(content, actions(self.reading))

    def _select(self, selection: Selection) -> None:
        self._selection = selection
        self._focus()
        self._fill_popup()

    def _focus(self) -> None:
        if self._loop:
            pinned = self._selection if isinstance(self._selection, int) else None
            self._loop.look_at(pinned, wants_detail=self._clock.isActive())

    def _open_page(self, page: str | None) -> "Window":
        if self.window is None:
            from tray_app.ui.window.window import Window

            self.window = Window(self.context, page)
            self.window.closed.connect(self._window_closed)
            self._fill_window()
        self.window.open_page(page)
        return self.window

    def _window_closed(self) -> None:
        self.window = None

    def _fill_window(self) -> None:
        if self.window:
            self.window.show_reading(self.reading, self.icon.has_host)

    def _open_dialog(self) -> None:
        if self.dialog is None and self.reading.survey:
            from tray_app.ui.connect_dialog import ConnectDialog

            self.dialog = ConnectDialog(self.context, self.reading.survey)
            self.dialog.finished.connect(self._dialog_closed)
        if self.dialog:
            self.dialog.show()
            self.dialog.activateWindow()

    def _dialog_closed(self) -> None:
        self.dialog = None

    def _raise(self) -> None:
        self._open_page(None)

    def _set(self, change: tuple[str, object]) -> None:
        from tray_app.service.features.settings import change_settings

        self._task(lambda workspace: change_settings(workspace, dict([change])))

    def _task(self, work: Callable[[Workspace], object]) -> None:
        self.context.tasks.submit(
            self,
            work,
            lambda _result: self.act(Action("refresh")),
            lambda problem: self.act(Action("failed", problem)),
        )
