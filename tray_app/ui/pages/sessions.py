"""The Sessions page: history, which opens to one session."""

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QStackedWidget

from tray_app.present.actions import (
    DrillDown,
    ListSessions,
    OpenSession,
    SearchSessions,
    WindowAction,
)
from tray_app.ui.context import Context
from tray_app.ui.pages.page import Page
from tray_app.ui.pages.session_detail import SessionDetailPage
from tray_app.ui.pages.session_history import HistoryPage


class SessionsPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.listing = HistoryPage(context, memory)
        self.detail: SessionDetailPage | None = None
        self._stack = QStackedWidget()
        self._stack.addWidget(self.listing)
        self.fill_with(self._stack)

    def refresh(self) -> None:
        if isinstance(shown := self._stack.currentWidget(), Page):
            shown.refresh()

    def step_back(self) -> bool:
        is_open = self._stack.currentWidget() is not self.listing
        if is_open:
            self.act(ListSessions())
        return is_open

    def act(self, action: WindowAction) -> None:
        match action:
            case DrillDown(days, row):
                self._stack.setCurrentWidget(self.listing)
                self.listing.drill(days, row)
            case ListSessions():
                self._stack.setCurrentWidget(self.listing)
                self.listing.refresh()
            case SearchSessions():
                self.step_back()
                self.listing.search.setFocus()
                self.listing.search.selectAll()
            case OpenSession():
                if self.detail is None:
                    self.detail = SessionDetailPage(self.context, self.memory)
                    self._stack.addWidget(self.detail)
                self.detail.open_session(action)
                self._stack.setCurrentWidget(self.detail)
