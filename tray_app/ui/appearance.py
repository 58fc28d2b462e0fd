"""Keeps a process in the theme and the language that the settings ask for."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication

from tray_app.present.language import apply_language
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.ui.theme import apply_theme, theme_for


class Appearance(QObject):
    changed = Signal()
    """What is open must be built again."""

    def __init__(self, app: QApplication, workspace: Workspace) -> None:
        super().__init__()
        self._app = app
        self._workspace = workspace
        self._settings = workspace.settings
        self._language = apply_language(workspace)
        self.theme = theme_for(self._settings[settings.THEME])
        apply_theme(app, self.theme)
        app.styleHints().colorSchemeChanged.connect(self._apply)

    def follow_settings(self) -> None:
        if self._workspace.settings is not self._settings:
            self._apply()

    def _apply(self) -> None:
        self._settings = self._workspace.settings
        theme = theme_for(self._settings[settings.THEME])
        language = apply_language(self._workspace)
        if (theme, language) != (self.theme, self._language):
            self.theme, self._language = theme, language
            apply_theme(self._app, theme)
            self.changed.emit()
