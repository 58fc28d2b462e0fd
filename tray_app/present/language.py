"""Applies the language setting."""

from tray_app.domain.i18n import use_language
from tray_app.domain.resources import bundled
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.language import system_language


def apply_language(workspace: Workspace) -> str:
    chosen = workspace.settings[settings.LANGUAGE]
    language = system_language(workspace.environment) if chosen == "system" else chosen
    use_language(language, bundled("assets", "locale"))
    return language
