"""Tells what state the bridge is in, in one home."""

from collections.abc import Mapping
from pathlib import Path

from tray_app.domain.resources import bundled
from tray_app.hermes import config_file, managed
from tray_app.hermes.homes import Home

CONNECTED, OUTDATED, DISABLED, ABSENT = "connected", "outdated", "disabled", "absent"
MANIFEST = "plugin.yaml"
STREAM_TIMING = "stream-timing"


def bridge_state(home: Home, environment: Mapping[str, str]) -> str:
    if not (home.plugin / MANIFEST).exists():
        return ABSENT
    if not is_enabled(home, environment):
        return DISABLED
    return CONNECTED if files_in(home.plugin) == bundled_files() else OUTDATED


def is_enabled(home: Home, environment: Mapping[str, str]) -> bool:
    plugins = config_file.read_section(home.config, "plugins")
    return config_file.bridge_enabled(plugins | managed.pinned_plugins(environment))


def installed_at(home: Home) -> float:
    return (home.plugin / MANIFEST).stat().st_mtime


def stream_timing(home: Home) -> bool:
    return (home.bridge_data / STREAM_TIMING).exists()


def bundled_files() -> dict[str, bytes]:
    return files_in(bundled("hook_bridge"))


def files_in(folder: Path) -> dict[str, bytes]:
    paths = [*folder.glob("*.py"), *folder.glob(MANIFEST)]
    return {path.name: path.read_bytes() for path in paths}
