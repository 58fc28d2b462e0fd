"""The Sessions page: history, which opens to one session."""

from typing import cast

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QStackedWidget

from tray_app.present.actions import Action
from tray_app.ui.context import Context
from tray_app.ui.pages.session_detail import SessionDetailPage
from tray_app.ui.pages.session_history import Drill, HistoryPage
from tray_app.ui.window.page import Page


class SessionsPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.listing = HistoryPage(context, memory)
        self.detail: SessionDetailPage | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.listing)
        self.fill_with(self._stack)

    def refresh(self) -> None:
        cast(Page, self._stack.currentWidget()).refresh()

    def act(self, action: Action) -> None:
        if action.name == "drill":
            self._stack.setCurrentWidget(self.listing)
            self.listing.drill(*cast(Drill, action.argument))
        elif action.name == "session" and action.argument is None:
            self._stack.setCurrentWidget(self.listing)
            self.listing.refresh()
        elif action.name == "session":
            if self.detail is None:
                self.detail = SessionDetailPage(self.context, self.memory)
                self._stack.addWidget(self.detail)
            self.detail.open_session(cast(int, action.argument))
            self._stack.setCurrentWidget(self.detail)
        else:
            super().act(action)
