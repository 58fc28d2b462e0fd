"""The Replay page."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox

from tray_app.domain.days import RANGE_NAMES, DayRange
from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.scope import Scope
from tray_app.domain.tokens.categories import MCP, is_optional, name_in
from tray_app.present import replay as shown
from tray_app.present.actions import Replay, ToggleReplayPart, WindowAction
from tray_app.present.formats import Money
from tray_app.present.meter.menu import Item
from tray_app.present.table import Figure, Plot, Table
from tray_app.service.features.replay import replay
from tray_app.service.features.tokens.breakdown import breakdown
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.page import Page
from tray_app.ui.pages.range_bar import RangeBar
from tray_app.ui.parts.chart import Chart
from tray_app.ui.parts.figures import Cards
from tray_app.ui.parts.layout import row
from tray_app.ui.parts.menus import Menu
from tray_app.ui.parts.table_view import TableView
from tray_app.ui.parts.text import Button, Label, named


class Content(NamedTuple):
    cards: Sequence[Figure]
    plot: Plot | None
    table: Table
    optional_parts: Sequence[str]


class ReplayPage(Page):
    follows_ledger = False

    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self._change = Change()
        self._offered: Sequence[str] = ()
        self.range = RangeBar(context)
        self._menu = Menu(context.act, self)
        self.without = Button()
        self.without.setMenu(self._menu)
        self.model = named(QLineEdit(placeholderText=_("Another model")), _("Another model"))
        self.provider = named(QLineEdit(placeholderText=_("Provider")), _("Provider"))
        self.long_cache = QCheckBox(_("1-hour cache"))
        self.cap = named(QSpinBox(maximum=10**6, singleStep=500), _("Cap on tool results"))
        self.cap.setSpecialValueText(_("Results uncapped"))
        self.cap.setSuffix(" " + _("tokens a result"))
        self.cap.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.cards, self.table = Cards(), TableView(context.theme, _("Replay"))
        self.chart = Chart(context.theme, _("Before and after, by day"), 160)
        clear = Button(_("Clear"), lambda: self._start_from(Change()), "link")
        controls = row(self.without, self.model, self.provider, self.cap, self.long_cache, clear)
        controls.setStretch(1, 3)
        controls.setStretch(2, 2)
        heading = row(Label(_("Replay"), "large"), None, self.range)
        self.lay_out(heading, controls, self.cards, self.chart, self.table)
        for signal in (
            self.model.editingFinished,
            self.provider.editingFinished,
            self.cap.editingFinished,
            self.long_cache.clicked,
        ):
            signal.connect(self._edited)
        self.range.changed.connect(self.refresh)

    def act(self, action: WindowAction) -> None:
        match action:
            case Replay(change, scope):
                self._start_from(change, scope)
            case ToggleReplayPart(part):
                self._change = self._change._replace(without=self._change.without ^ {part})
                self.refresh()

    def _start_from(self, change: Change, scope: Scope | None = None) -> None:
        self._change = change
        self.model.setText(change.model)
        self.provider.setText(change.provider)
        self.cap.setValue(change.result_cap_tokens)
        self.long_cache.setChecked(change.long_cache)
        if scope:
            today = self.context.today
            names = (name for name in RANGE_NAMES if DayRange.named(name, today) == scope.days)
            self.context.shared_scope.choose(next(names, scope.days), scope.only)
        self.refresh()

    def refresh(self) -> None:
        scope, change = self.context.scope, self._change
        self._show_menu()

        def content(workspace: Workspace) -> Content:
            parts = breakdown(workspace, scope).parts
            offered = sorted(filter(is_optional, parts))
            result = replay(
                workspace, scope, change._replace(without=change.without & set(offered))
            )
            money = Money(workspace.settings)
            table = shown.table(result, money)._replace(notes=[" ".join(shown.assumptions(result))])
            return Content(
                cards=shown.cards(result, money),
                plot=shown.plot(result, money),
                table=table,
                optional_parts=offered,
            )

        self.load(content, self._show)

    def _show(self, content: Content) -> None:
        self.cards.show_figures(content.cards)
        self.chart.show_plot(content.plot)
        self.table.show_table(content.table)
        self._offered = content.optional_parts
        self._show_menu()

    def _show_menu(self) -> None:
        def name(part: str) -> str:
            form = _("MCP: {server}") if part.startswith(MCP) else _("Toolset: {server}")
            return form.format(server=name_in(part))

        without = self._change.without
        self._menu.show_items(
            [Item(name(p), ToggleReplayPart(p), p in without) for p in self._offered]
        )
        names = ", ".join(sorted(map(name_in, without)))
        self.without.show_text(_("Without {names}").format(names=names or "…"), 150, " ▾")
        self.without.setEnabled(bool(self._offered))

    def _edited(self) -> None:
        edited = self._change._replace(
            model=self.model.text().strip(),
            provider=self.provider.text().strip(),
            long_cache=self.long_cache.isChecked(),
            result_cap_tokens=self.cap.value(),
        )
        if edited != self._change:
            self._change = edited
            self.refresh()
