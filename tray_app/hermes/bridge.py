"""Tells what state the bridge is in, in one home."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tray_app.domain.resources import bundled
from tray_app.hermes import config_file, managed
from tray_app.hermes.homes import PLUGIN_NAME, Home

CONNECTED, OUTDATED, DISABLED, ABSENT = "connected", "outdated", "disabled", "absent"
MANIFEST = "plugin.yaml"
STREAM_TIMING = "stream-timing"


class Plugin(NamedTuple):
    name: str
    source: tuple[str, ...]

    def folder(self, home: Home) -> Path:
        return home.plugin.with_name(self.name)


BRIDGE = Plugin(name=PLUGIN_NAME, source=("hook_bridge",))
STREAMS = Plugin(name="hermes-tray-streams", source=("assets", "stream_timing"))


def bridge_state(home: Home, environment: Mapping[str, str]) -> str:
    if not (home.plugin / MANIFEST).exists():
        return ABSENT
    if not is_enabled(home, environment):
        return DISABLED
    plugins = (BRIDGE, STREAMS) if stream_timing(home) else (BRIDGE,)
    is_current = all(files_in(plugin.folder(home)) == bundled_files(plugin) for plugin in plugins)
    return CONNECTED if is_current else OUTDATED


def is_enabled(home: Home, environment: Mapping[str, str], plugin: Plugin = BRIDGE) -> bool:
    plugins = config_file.read_section(home.config, "plugins")
    return config_file.bridge_enabled(plugins | managed.pinned_plugins(environment), plugin.name)


def installed_at(home: Home) -> float:
    return (home.plugin / MANIFEST).stat().st_mtime


def stream_timing(home: Home) -> bool:
    return (home.bridge_data / STREAM_TIMING).exists()


def bundled_files(plugin: Plugin = BRIDGE) -> dict[str, bytes]:
    return files_in(bundled(*plugin.source))


def files_in(folder: Path) -> dict[str, bytes]:
    paths = [*folder.glob("*.py"), *folder.glob(MANIFEST)]
    return {path.name: path.read_bytes() for path in paths}
