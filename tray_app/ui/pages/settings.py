"""The Settings page, made from the declarations of the settings."""

from functools import partial
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QTabWidget, QWidget

from tray_app.domain.i18n import _
from tray_app.present.pages.settings import GROUPS, value_text
from tray_app.service.preferences import change_settings
from tray_app.system.setting_kinds import Choice, Setting, Switch, TextList
from tray_app.system.settings import ALL
from tray_app.ui.context import Context
from tray_app.ui.pages.data import DataTab
from tray_app.ui.pages.prices import PricesTab
from tray_app.ui.parts.figures import described
from tray_app.ui.parts.layout import column, panel, rule, scrolled
from tray_app.ui.parts.text import Label, named
from tray_app.ui.window.page import Page

EDITOR_WIDTH = 270
LIST_SEPARATOR = ";"


class SettingsPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.editors: dict[Setting[Any], QWidget] = {}
        self.tabs = named(QTabWidget(), _("Settings"))
        self.prices = PricesTab(context, memory)
        for title, groups in GROUPS.items():
            chosen = [setting for setting in ALL if setting.key.partition(".")[0] in groups]
            lines = [part for setting in chosen for part in (self._line(setting), rule())]
            self.tabs.addTab(scrolled(panel(column(*lines, None, gap=0))), _(title))
        self.tabs.insertTab(2, self.prices, _("Prices"))
        self.data = DataTab(context, memory)
        self.tabs.addTab(self.data, _("Data"))
        self._problems = Label(wrap=True)
        self.lay_out(Label(_("Settings"), "large"), self._problems, self.tabs)
        self.tabs.currentChanged.connect(self.refresh)

    def refresh(self) -> None:
        values = self.context.workspace.settings
        self._problems.show_text("\n".join(values.problems), tone="error")
        self._problems.setVisible(bool(values.problems))
        for setting, editor in self.editors.items():
            value = values[setting]
            if isinstance(editor, QCheckBox):
                editor.setChecked(value)
            elif isinstance(editor, QComboBox):
                editor.setCurrentIndex(editor.findData(value))
            elif isinstance(editor, QLineEdit) and not editor.isModified():
                listed = isinstance(setting, TextList)
                editor.setText(f"{LIST_SEPARATOR} ".join(value) if listed else value_text(value))
        if self.tabs.currentWidget() is self.prices:
            self.prices.refresh()

    def _line(self, setting: Setting[Any]) -> QWidget:
        editor = self.editors[setting] = self._editor(setting)
        editor.setAccessibleName(_(setting.title))
        editor.setAccessibleDescription(_(setting.description))
        editor.setFixedWidth(EDITOR_WIDTH)
        return described(_(setting.title), _(setting.description), editor)

    def _editor(self, setting: Setting[Any]) -> QWidget:
        if isinstance(setting, Switch):
            box = QCheckBox()
            box.clicked.connect(lambda checked: self._change(setting, checked))
            return box
        if isinstance(setting, Choice):
            choice = QComboBox()
            for value, label in setting.labels.items():
                choice.addItem(_(label), value)
            choice.activated.connect(lambda _place: self._change(setting, choice.currentData()))
            return choice
        edit = QLineEdit()
        if isinstance(setting, TextList):
            edit.setPlaceholderText(_("separated by semicolons"))
        edit.editingFinished.connect(partial(self._typed, setting, edit))
        return edit

    def _typed(self, setting: Setting[Any], edit: QLineEdit) -> None:
        if edit.isModified():
            edit.setModified(False)
            items = [item.strip() for item in edit.text().split(LIST_SEPARATOR)]
            self._change(setting, items if isinstance(setting, TextList) else edit.text())

    def _change(self, setting: Setting[Any], value: object) -> None:
        self.perform(lambda workspace: change_settings(workspace, {setting.key: value}))

    def fail(self, problem: str) -> None:
        super().fail(problem)
        self.refresh()
