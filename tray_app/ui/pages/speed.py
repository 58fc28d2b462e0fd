"""The Speed page."""

from typing import NamedTuple

from PySide6.QtCore import QSettings
from PySide6.QtGui import QResizeEvent

from tray_app.domain.i18n import _
from tray_app.present import speed
from tray_app.present.actions import DrillDown, ReportRow
from tray_app.present.formats import Money
from tray_app.present.table import Plot, Row, Table
from tray_app.service.features.speed import compare_speeds
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.page import Page
from tray_app.ui.pages.range_bar import RangeBar, range_line
from tray_app.ui.parts.chart import Chart
from tray_app.ui.parts.table_view import TableView
from tray_app.ui.parts.text import Label

TALLEST_CHART_PX = 250
NARROWEST_MODEL_PX = 190  # Ten columns scroll in a small window, however the names are cut.


class Content(NamedTuple):
    plot: Plot | None
    table: Table


class SpeedPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.range = RangeBar(context)
        self.chart = Chart(context.theme, _("Tokens per second, by day"), TALLEST_CHART_PX)
        self.table = TableView(context.theme, _("Speed"), narrowest_text_px=NARROWEST_MODEL_PX)
        self.remember_sort(self.table, "speed", None)
        self.lay_out(range_line(Label(_("Speed"), "large"), self.range), self.chart, self.table)
        self.range.changed.connect(self.refresh)
        self.table.chosen.connect(self._row_chosen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.chart.setFixedHeight(min(TALLEST_CHART_PX, self.height() * 3 // 8))

    def refresh(self) -> None:
        scope = self.context.scope

        def content(workspace: Workspace) -> Content:
            speeds = compare_speeds(workspace, scope)
            colours = speed.charted_colours(speeds, self.context.model_colours)
            return Content(
                plot=speed.plot(speeds, colours),
                table=speed.table(speeds, Money(workspace.settings), colours),
            )

        self.load(content, self._show)

    def _show(self, content: Content) -> None:
        self.chart.show_plot(content.plot)
        self.table.show_table(content.table)

    def _row_chosen(self, chosen: Row, _place: int) -> None:
        model = ReportRow("model", str(chosen.key))
        self.context.act(DrillDown(self.range.choice, model))
