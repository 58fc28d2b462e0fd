"""Installs the bridge in a home, removes it, and tells what state it is in."""

import shutil
from collections.abc import Callable
from pathlib import Path

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.domain.resources import bundled
from tray_app.hermes import config_file
from tray_app.hermes.command import HermesCommand
from tray_app.hermes.homes import PLUGIN_NAME, Home

CONNECTED, OUTDATED, DISABLED, ABSENT = "connected", "outdated", "disabled", "absent"
COMMAND_TIMEOUT_S = 120
Save = Callable[[Path, bytes], None]


def bridge_state(home: Home) -> str:
    if not (home.plugin / "plugin.yaml").exists():
        return ABSENT
    if not config_file.bridge_enabled(config_file.parse(home, config_file.read_text(home))):
        return DISABLED
    return CONNECTED if _files(home.plugin) == _files(bundled("hook_bridge")) else OUTDATED


def installed_at(home: Home) -> float:
    return (home.plugin / "plugin.yaml").stat().st_mtime


def stream_timing(home: Home) -> bool:
    return (home.bridge_data / "stream-timing").exists()


def set_stream_timing(home: Home, wanted: bool) -> None:
    if wanted:
        home.bridge_data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (home.bridge_data / "stream-timing").touch()
    else:
        (home.bridge_data / "stream-timing").unlink(missing_ok=True)


def install(home: Home, command: HermesCommand, save: Save) -> None:
    text = config_file.read_text(home)
    enabled = config_file.bridge_enabled(config_file.parse(home, text))
    if not enabled:
        command.require()
    wanted = _files(bundled("hook_bridge"))
    if _files(home.plugin) != wanted:
        _remove_folder(home.plugin)
        home.plugin.mkdir(parents=True)
        # Hermes takes a folder for a plugin once it has a manifest, so that comes last.
        for name in sorted(wanted, key=lambda name: name == "plugin.yaml"):
            (home.plugin / name).write_bytes(wanted[name])
    home.bridge_data.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not enabled:
        _enable(home, command, text, save)
        (home.plugin / "plugin.yaml").touch()


def remove(home: Home, save: Save) -> None:
    """Hermes' `plugins disable` would leave the name behind in two lists."""
    text = config_file.read_text(home)
    plugins = config_file.section(config_file.parse(home, text), "plugins")
    if PLUGIN_NAME in str(plugins):
        save(home.config, _checked(home, text, config_file.without_bridge(plugins)))
    _remove_folder(home.plugin)
    set_stream_timing(home, False)


def _enable(home: Home, command: HermesCommand, text: str, save: Save) -> None:
    """Hermes' command rewrites the whole file: comments go, and older releases add every default.

    So its `plugins` section is kept, and the rest is put back as the user had it.
    """
    existed, restored = home.config.exists(), text.encode()
    try:
        finished = command.run(home, ["plugins", "enable", PLUGIN_NAME], COMMAND_TIMEOUT_S)
        config = config_file.parse(home, config_file.read_text(home))
        if not config_file.bridge_enabled(config):
            message = _(
                "“hermes plugins enable” failed for profile {profile} (exit status {code})."
            )
            raise TrayError(message.format(profile=home.profile, code=finished.returncode))
        restored = _checked(home, text, config["plugins"])
    finally:
        if existed or restored:
            save(home.config, restored)


def _checked(home: Home, text: str, plugins: dict[str, object]) -> bytes:
    edited = config_file.with_plugins(text, plugins)
    before, after = config_file.parse(home, text), config_file.parse(home, edited)
    if {**before, "plugins": plugins} != {"plugins": {}, **after}:
        message = _("The plugins section of {path} cannot be changed on its own; edit it by hand.")
        raise TrayError(message.format(path=home.config))
    return edited.encode()


def _files(folder: Path) -> dict[str, bytes]:
    paths = [*folder.glob("*.py"), *folder.glob("plugin.yaml")]
    return {path.name: path.read_bytes() for path in paths}


def _remove_folder(folder: Path) -> None:
    if folder.is_symlink():
        folder.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
