"""Changing settings, with whatever has to happen outside the settings file."""

from collections.abc import Mapping

from tray_app.service.features.connection.connection import apply_stream_timing
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.autostart import set_start_at_login
from tray_app.system.settings_file import Settings, save_settings


def change_settings(workspace: Workspace, changes: Mapping[str, object]) -> None:
    before = workspace.settings
    save_settings(workspace.paths.settings, changes)
    apply_outside_settings(workspace, before)
    wake_others(workspace)


def apply_outside_settings(workspace: Workspace, before: Settings) -> None:
    """Also after the user has edited the file by hand."""
    now = workspace.settings
    if now[settings.STREAM_TIMING] != before[settings.STREAM_TIMING]:
        apply_stream_timing(workspace)
    if now[settings.START_AT_LOGIN] != before[settings.START_AT_LOGIN] and not workspace.is_demo:
        set_start_at_login(now[settings.START_AT_LOGIN], workspace.environment)
