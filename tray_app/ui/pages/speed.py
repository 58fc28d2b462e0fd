"""The Speed page."""

from PySide6.QtCore import QSettings

from tray_app.domain.i18n import _
from tray_app.present import speed
from tray_app.present.actions import Action
from tray_app.present.formats import Money
from tray_app.present.table import Plot, Row, Table
from tray_app.service.features.speed import compare_speeds
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.parts.layout import row
from tray_app.ui.parts.text import Label
from tray_app.ui.window.chart import Chart
from tray_app.ui.window.page import Page
from tray_app.ui.window.range_bar import RangeBar
from tray_app.ui.window.table_view import TableView


class SpeedPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.range = RangeBar(context, memory, "speed", "7d")
        self.chart = Chart(context, _("Tokens per second, by day"), 250)
        self.table = TableView(context.theme, _("Speed"))
        self.remember_sort(self.table, "speed", None)
        self.lay_out(row(Label(_("Speed"), "large"), None, self.range), self.chart, self.table)
        self.range.changed.connect(self.refresh)
        self.table.chosen.connect(self._row_chosen)

    def refresh(self) -> None:
        days = self.range.days

        def content(workspace: Workspace) -> tuple[Plot | None, Table]:
            speeds = compare_speeds(workspace, days)
            return speed.plot(speeds), speed.table(speeds, Money(workspace.settings))

        self.load(content, self._show)

    def _show(self, content: tuple[Plot | None, Table]) -> None:
        self.chart.show_plot(content[0])
        self.table.show_table(content[1])

    def _row_chosen(self, chosen: Row, _place: int) -> None:
        drill = (self.range.choice, ("model", chosen.key), chosen.cells[0].text)
        self.context.act(Action("drill", drill))
