"""One session: its timeline, context growth, calls, tools and subagents."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QTabWidget

from tray_app.domain.i18n import _
from tray_app.present.actions import ListSessions
from tray_app.present.formats import Money
from tray_app.present.sessions import tables
from tray_app.present.sessions.tables import SessionContent
from tray_app.service.features.sessions.history import session_detail
from tray_app.service.features.titles import titles_of
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.page import Page
from tray_app.ui.parts.chart import Chart
from tray_app.ui.parts.figures import Cards
from tray_app.ui.parts.layout import column, row
from tray_app.ui.parts.table_view import TableView
from tray_app.ui.parts.text import Button, ElidedLabel, Label, named


class SessionDetailPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self._key = 0
        self.title, self._subtitle = ElidedLabel(look="large"), Label(look="quiet small")
        self._subtitle.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.cards = Cards()
        self.timeline = Chart(context.theme, _("Timeline"), 150)
        self.growth = Chart(context.theme, _("Context growth"), 150)
        self.tabs = named(QTabWidget(), _("Session"))
        titles = (_("Calls and tools"), _("Subagents"), _("All figures"))
        self.tables = [TableView(context.theme, title) for title in titles]
        for table, title in zip(self.tables, titles, strict=True):
            self.tabs.addTab(table, title)
        _calls, subagents, _figures = self.tables
        subagents.chosen.connect(lambda chosen, _place: self.open_session(chosen.key))
        back = Button("‹ " + _("Sessions"), lambda: context.act(ListSessions()))
        charts = row(self.timeline, self.growth)
        charts.setStretch(0, 3)
        charts.setStretch(1, 2)
        heading = row(back, column(self.title, self._subtitle, gap=0), None, gap=12)
        self.lay_out(heading, self.cards, charts, self.tabs)

    def open_session(self, key: int) -> None:
        self._key = key
        self.tabs.setCurrentIndex(0)
        self.refresh()

    def refresh(self) -> None:
        key = self._key

        def content(workspace: Workspace) -> SessionContent:
            detail = session_detail(workspace, key)
            titles = titles_of(workspace, [detail.view.session])
            return tables.content(detail, titles, Money(workspace.settings), workspace.today)

        self.load(content, self._show)

    def _show(self, content: SessionContent) -> None:
        self.title.show_text(content.title, content.title)
        self._subtitle.setText(content.subtitle)
        self.cards.show_figures(content.cards)
        self.timeline.show_plot(content.timeline)
        self.growth.show_plot(content.growth)
        for view, table in zip(self.tables, content.tables, strict=True):
            view.show_table(table)
