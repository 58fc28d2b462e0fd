"""Opens and closes the popup, and keeps it filled."""

import os
import time

from PySide6.QtCore import QObject, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QGuiApplication

from tray_app.domain.session import Session
from tray_app.present.formats import one_line
from tray_app.present.meter.menu import actions
from tray_app.present.meter.popup import choices, followed, popup_content
from tray_app.present.selection import LATEST, Selection
from tray_app.service.features.resume import resume_command
from tray_app.ui.application import take_focus
from tray_app.ui.context import Context
from tray_app.ui.meter.popup import Popup
from tray_app.ui.meter.tray_icon import TrayIcon
from tray_app.ui.parts.text import Button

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
        # These two last only while the popup is open.
        self._chosen: Selection | None = None
        self._followed: int | None = None
        self._is_awaited = False
        """Whether to scroll to the open row once its reading has come."""
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self.fill)
        self._build()
        context.appearance.changed.connect(self._rebuild)

    @property
    def is_open(self) -> bool:
        return self._clock.isActive()

    @property
    def pinned_session(self) -> int | None:
        return self._shown if isinstance(self._shown, int) else None

    @property
    def _shown(self) -> Selection:
        if self._chosen is not None:
            return self._chosen
        return (self._followed or LATEST) if self._selection == LATEST else self._selection

    def toggle(self) -> None:
        if self.popup.isVisible():
            self.popup.hide()
        elif time.monotonic() - self.popup.hidden_at > SAME_CLICK_S:
            self.open()

    def open(self) -> None:
        self._clock.start()
        self.fill()
        take_focus()
        self.popup.open_at(self._icon.geometry())
        self.changed.emit()

    def select(self, selection: Selection) -> None:
        """From the popup's own list it stays. From outside, it opens the popup at that row."""
        if self.is_open:
            self._selection = selection
            self._open_row(None)
        else:
            self.open()
            self._open_row(selection)

    def fill(self) -> None:
        reading, now = self._context.reading(), self._context.workspace.now()
        if self.is_open and reading.snapshot:
            before, self._followed = self._followed, followed(reading.snapshot, self._followed)
            if self._followed != before:
                self.changed.emit()
        content = popup_content(reading, self._shown, now)
        self.popup.show_content(content, actions(reading))
        if self._is_awaited and content.rows.open_key == self._shown:
            self._is_awaited = False
            self.popup.rows.show_open_row()

    def _open_row(self, key: Selection | None) -> None:
        self._chosen, self._is_awaited = key, True
        self.changed.emit()
        self.fill()

    def _fill_choices(self) -> None:
        self.popup.choices.show_items(choices(self._context.reading().snapshot, self._selection))

    def _copy_resume_command(self, session: Session) -> None:
        self._context.tasks.submit(
            self,
            lambda workspace: resume_command(workspace, session),
            lambda command: self._copy(command, self.popup.body.resume),
            self._context.show_failure,
        )

    def _open_folder(self, session: Session) -> None:
        """One that is not on this machine has its path copied."""
        if session.host or not os.path.isdir(session.project):
            self._copy(one_line(session.project), self.popup.body.folder)
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(session.project))

    def _copy(self, text: str, button: Button) -> None:
        QGuiApplication.clipboard().setText(text)
        self.popup.body.say_copied(button)

    def _build(self) -> None:
        self.popup = Popup(self._context.theme, self._context.act)
        self.popup.closed.connect(self._closed)
        self.popup.choices.aboutToShow.connect(self._fill_choices)
        self.popup.rows.chosen.connect(self._open_row)
        self.popup.body.resume_asked.connect(self._copy_resume_command)
        self.popup.body.folder_asked.connect(self._open_folder)
        self.fill()

    def _rebuild(self) -> None:
        self.popup.close()
        self.popup.deleteLater()
        self._build()

    def _closed(self) -> None:
        self._clock.stop()
        self._chosen = self._followed = None
        self._is_awaited = False
        self.changed.emit()
