"""Installs our plugins in one home and removes them, in steps that are each safe from a kill."""

import errno
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.hermes import bridge, config_file, managed
from tray_app.hermes.bridge import BRIDGE, MANIFEST, STREAM_TIMING, STREAMS, Plugin
from tray_app.hermes.config_file import CannotEditError
from tray_app.hermes.homes import Home
from tray_app.hermes.yaml_text import Splice
from tray_app.system.files import FileChangedError, Folder, open_folder

UNDO_FILE = "config-undo.json"
BRAKE_MARKER = "brake"
TRIES = 5
_SHARED_FOLDER, _SHARED_FILE, _PRIVATE_FOLDER = 0o755, 0o644, 0o700


class _Undo(NamedTuple):
    """How to take back the edit. It holds only what was replaced, never the whole file."""

    splices: list[Splice]
    created_file: bool


def require_safe_route(home: Home, roots: Iterable[Path]) -> None:
    """A home's path has its links resolved, so they are checked along the route that found it."""
    routes = [route for root in roots for route in (root, root / "profiles" / home.profile)]
    for route in routes:
        if route.resolve() == home.path:
            with open_folder(route) as folder:
                if folder.is_at(home.path):
                    return
    raise TrayError(_("There is no Hermes folder at {path}.").format(path=home.path))


def install(home: Home, environment: Mapping[str, str], plugin: Plugin = BRIDGE) -> None:
    """The plugin goes in even if the config is left alone, so that adding the line is enough."""
    is_enabled = bridge.is_enabled(home, environment, plugin)
    _copy_plugin(home, plugin)
    with _own_folder(home.bridge_data, _PRIVATE_FOLDER):
        pass
    if is_enabled:
        return
    managed.require_not_pinned(environment, plugin.name)
    with _explained(home, plugin, managed.enable_by_hand):
        _retry(lambda: _enable(home, environment, plugin))
    # Its time tells which Hermes processes started too early to load the plugin.
    with _own_folder(plugin.folder(home), _SHARED_FOLDER) as folder:
        folder.save(MANIFEST, bridge.bundled_files(plugin)[MANIFEST], _SHARED_FILE)


def require_can_enable(home: Home, environment: Mapping[str, str]) -> None:
    """Raises what `install` would say about the config, and changes nothing."""
    managed.require_not_pinned(environment, BRIDGE.name)
    with _explained(home, BRIDGE, managed.enable_by_hand):
        managed.require_editable(home, environment)
        config_file.with_bridge(home.config, config_file.read_text(home.config))


def remove(home: Home, environment: Mapping[str, str]) -> None:
    """The config's edits are undone last first, which gives back the same bytes."""
    with ExitStack() as steps:
        # They run from the last to the first, each even if an earlier one failed.
        steps.callback(_switch_stream_timing, home, False)
        steps.callback(_uninstall, home, environment, BRIDGE)
        steps.callback(_uninstall, home, environment, STREAMS)
        steps.callback(set_switch, home, BRAKE_MARKER, None)


def set_stream_timing(home: Home, environment: Mapping[str, str], wanted: bool) -> None:
    _switch_stream_timing(home, wanted)
    if not wanted:
        if STREAMS.folder(home).exists():
            _uninstall(home, environment, STREAMS)
    elif bridge.is_enabled(home, environment):
        install(home, environment, STREAMS)
    else:
        _copy_plugin(home, STREAMS)


def _switch_stream_timing(home: Home, wanted: bool) -> None:
    """A running Hermes keeps a plugin loaded, and looks at this file as each turn begins."""
    if wanted != bridge.stream_timing(home):
        set_switch(home, STREAM_TIMING, b"" if wanted else None)


def set_switch(home: Home, name: str, content: bytes | None) -> None:
    """Writes or removes a file by which a running bridge learns what the user wants."""
    if content is None and not (home.bridge_data / name).exists():
        return
    with _own_folder(home.bridge_data, _PRIVATE_FOLDER) as data:
        if content is None:
            data.remove(name)
        else:
            data.save(name, content)


def _uninstall(home: Home, environment: Mapping[str, str], plugin: Plugin) -> None:
    """The plugin goes even if the config is left alone."""
    undo = _read_undo(plugin.folder(home))
    try:
        with _explained(home, plugin, managed.remove_by_hand):
            _retry(lambda: _disable(home, environment, plugin, undo))
    finally:
        _remove_plugin(home, plugin)


def _copy_plugin(home: Home, plugin: Plugin) -> None:
    path = plugin.folder(home)
    wanted, present = bridge.bundled_files(plugin), bridge.files_in(path)
    if present == wanted:
        return
    if path.is_symlink():
        _remove_plugin(home, plugin)
    with _own_folder(path, _SHARED_FOLDER) as folder:
        # Hermes takes a folder for a plugin while it has a manifest: it goes first and comes last.
        for name in (MANIFEST, "__pycache__", *present):
            folder.remove(name)
        for name in sorted(wanted, key=lambda name: name == MANIFEST):
            folder.save(name, wanted[name], _SHARED_FILE)


def _remove_plugin(home: Home, plugin: Plugin) -> None:
    path = plugin.folder(home)
    if not path.is_symlink() and not path.exists():
        return
    with open_folder(home.path) as top, top.enter(path.parent.name) as plugins:
        if not plugins.is_link(plugin.name):
            with plugins.enter(plugin.name) as folder:
                folder.remove(MANIFEST)
        plugins.remove(plugin.name)


def _enable(home: Home, environment: Mapping[str, str], plugin: Plugin) -> None:
    managed.require_editable(home, environment)
    text = config_file.read_text(home.config)
    edit = config_file.with_bridge(home.config, text, plugin.name)
    undo = _Undo(splices=edit.undo, created_file=not home.config.exists())
    with _own_folder(plugin.folder(home), _SHARED_FOLDER) as folder:
        folder.save(UNDO_FILE, json.dumps(undo._asdict()).encode())
    with open_folder(home.path) as top:
        top.save(home.config.name, edit.text.encode(), expected=text.encode())


def _disable(home: Home, environment: Mapping[str, str], plugin: Plugin, undo: _Undo) -> None:
    """Hermes' `plugins disable` would leave the name behind in two lists."""
    text = config_file.read_text(home.config)
    edited = config_file.without_bridge(home.config, text, undo.splices, plugin.name)
    if edited == text:
        return
    managed.require_editable(home, environment)
    with open_folder(home.path) as top:
        top.save(home.config.name, edited.encode(), expected=text.encode())
        if undo.created_file and not edited and not top.is_link(home.config.name):
            top.remove(home.config.name)


def _read_undo(folder: Path) -> _Undo:
    try:
        stored = json.loads((folder / UNDO_FILE).read_bytes())
        splices = [
            Splice(int(start), int(end), str(text)) for start, end, text in stored["splices"]
        ]
        return _Undo(splices=splices, created_file=bool(stored["created_file"]))
    except (OSError, ValueError, LookupError, TypeError):
        return _Undo(splices=[], created_file=False)


def _retry(edit: Callable[[], None]) -> None:
    """Hermes takes no lock on its config, so an edit that it overtakes starts again."""
    for _attempt in range(TRIES - 1):
        with suppress(FileChangedError):
            return edit()
    return edit()


@contextmanager
def _own_folder(path: Path, mode: int) -> Iterator[Folder]:
    """One of our folders, which lie two levels down in a home."""
    with (
        open_folder(path.parent.parent) as top,
        top.enter(path.parent.name, _SHARED_FOLDER) as shared,
        shared.enter(path.name, mode) as own,
    ):
        yield own


@contextmanager
def _explained(
    home: Home, plugin: Plugin, by_hand: Callable[[Path, str, str], TrayError]
) -> Iterator[None]:
    try:
        yield
    except CannotEditError as error:
        raise by_hand(home.config, str(error), plugin.name) from None
    except OSError as error:
        is_mounted = error.errno == errno.EBUSY
        cause = _("it is mounted on its own") if is_mounted else error.strerror or str(error)
        raise by_hand(home.config, cause, plugin.name) from None
