"""The Settings page. Each tab is built when it is first shown."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QTabWidget

from tray_app.domain.i18n import _
from tray_app.present.settings import GROUPS
from tray_app.ui.context import Context
from tray_app.ui.pages.backups import BackupsTab
from tray_app.ui.pages.page import Page
from tray_app.ui.pages.prices import PricesTab
from tray_app.ui.pages.setting_group import SettingGroup
from tray_app.ui.parts.layout import column, panel
from tray_app.ui.parts.text import Label, named


class SettingsPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        tabs: list[tuple[str, Callable[[Context, QSettings], Page]]] = [
            (_(title), partial(SettingGroup, sections=sections))
            for title, sections in GROUPS.items()
        ]
        tabs.insert(2, (_("Prices"), PricesTab))
        tabs.append((_("Data"), BackupsTab))
        self._makers = [make for _title, make in tabs]
        self._holders = [column() for _tab in tabs]
        self._built: dict[int, Page] = {}
        self.tabs = named(QTabWidget(), _("Settings"))
        for (title, _make), holder in zip(tabs, self._holders, strict=True):
            self.tabs.addTab(panel(holder), title)
        self._problems = Label(wrap=True)
        self.lay_out(Label(_("Settings"), "large"), self._problems, self.tabs)
        self.tabs.currentChanged.connect(self.refresh)

    @property
    def tab(self) -> Page:
        place = self.tabs.currentIndex()
        if place not in self._built:
            self._built[place] = self._makers[place](self.context, self.memory)
            self._holders[place].addWidget(self._built[place])
        return self._built[place]

    def refresh(self) -> None:
        problems = self.context.workspace.settings.problems
        self._problems.show_text("\n".join(problems), tone="error")
        self._problems.setVisible(bool(problems))
        self.tab.refresh()
