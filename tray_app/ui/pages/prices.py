"""The Settings page's Prices tab: rates in use, and the user's own."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog

from tray_app.domain.i18n import _
from tray_app.domain.prices import RouteRule
from tray_app.present import prices
from tray_app.present.actions import Action
from tray_app.present.table import Table
from tray_app.service.features.prices.own_prices import list_rates, set_rules
from tray_app.service.features.prices.price_sheet import read_sheet
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.parts.layout import column, row
from tray_app.ui.parts.text import Button, Label
from tray_app.ui.window.page import Page
from tray_app.ui.window.table_view import TableView


class PricesTab(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.own = TableView(context.theme, _("Your own prices"))
        self.in_use = TableView(context.theme, _("Rates in use"))
        self.own.setFixedHeight(150)
        for table in (self.own, self.in_use):
            table.chosen.connect(lambda chosen, _place: self.act(Action("price", chosen.key)))
        layout = column(
            row(
                Label(_("Your own prices"), "strong"),
                None,
                Button(_("Set a price") + "…", lambda: self.act(Action("price", RouteRule()))),
                Button(_("Import CSV…"), self._import),
                Button(_("Download new rates"), lambda: self.act(Action("update_rates"))),
            ),
            self.own,
            Label(_("Rates in use"), "strong"),
            self.in_use,
        )
        layout.setStretch(3, 1)
        layout.setContentsMargins(0, 12, 0, 0)
        self.setLayout(layout)

    def refresh(self) -> None:
        def content(workspace: Workspace) -> tuple[Table, Table]:
            listing = list_rates(workspace)
            return prices.rules_table(listing), prices.in_use_table(listing)

        self.load(content, self._show)

    def _show(self, tables: tuple[Table, Table]) -> None:
        self.own.show_table(tables[0])
        self.in_use.show_table(tables[1])

    def _import(self) -> None:
        def take(workspace: Workspace) -> str:
            sheet = read_sheet(Path(chosen))
            calls = set_rules(workspace, sheet.rules, reprice=False, merge=True)
            return " ".join(
                [prices.repriced_text(calls), *prices.ignored_text(sheet.ignored_columns)]
            )

        if chosen := QFileDialog.getOpenFileName(
            self, _("Import CSV…"), "", "CSV (*.csv *.tsv *.txt)"
        )[0]:
            self.perform(take)
