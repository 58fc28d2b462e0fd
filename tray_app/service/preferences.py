"""Changing settings, with whatever has to happen outside the settings file."""

from collections.abc import Mapping

from tray_app.service.collector.backlog import wake_others
from tray_app.service.connection import apply_stream_timing
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.settings_file import save_settings, setting_named


def change_settings(workspace: Workspace, changes: Mapping[str, object]) -> None:
    save_settings(workspace.paths.settings, changes)
    if settings.STREAM_TIMING in map(setting_named, changes):
        apply_stream_timing(workspace)
    wake_others(workspace)
