"""Tells when a home's config.yaml is not ours to change, and what the user can do instead."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.hermes import config_file
from tray_app.hermes.config_file import CannotEditError
from tray_app.hermes.homes import Home

_NOT_MANAGED = ("false", "0", "no", "off")
_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def administrators_config(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HERMES_MANAGED_DIR", "").strip() or "/etc/hermes", "config.yaml")


def pinned_plugins(environment: Mapping[str, str]) -> dict[str, Any]:
    """These keys override every home's. Hermes too ignores the file if it cannot be read."""
    try:
        return config_file.read_section(administrators_config(environment), "plugins")
    except TrayError:
        return {}


def require_not_pinned(environment: Mapping[str, str], name: str) -> None:
    plugins = {"enabled": [name], **pinned_plugins(environment)}
    if not config_file.bridge_enabled(plugins, name):
        cause = _("an administrator sets the plugins there")
        raise enable_by_hand(administrators_config(environment), cause, name)


def require_editable(home: Home, environment: Mapping[str, str]) -> None:
    if _is_managed(home, environment):
        raise CannotEditError(_("a package manager controls it"))
    if not home.config.exists():
        return
    status = home.config.stat()
    if not status.st_mode & _ANYONE_WRITES or not os.access(home.config, os.W_OK):
        raise CannotEditError(_("it is read-only"))
    # Replacing it would part it from its other names, and writing into it is not safe from a kill.
    if status.st_nlink > 1:
        raise CannotEditError(_("it has a hard link"))


def enable_by_hand(path: Path, cause: str, name: str) -> TrayError:
    message = _(
        "{path} was left alone ({cause}). Add this line under plugins.enabled, "
        "and not under plugins.disabled:\n  - {name}"
    )
    return TrayError(message.format(path=path, cause=cause, name=name))


def remove_by_hand(path: Path, cause: str, name: str) -> TrayError:
    message = _("{path} was left alone ({cause}). Remove “{name}” from its plugins section.")
    return TrayError(message.format(path=path, cause=cause, name=name))


def _is_managed(home: Home, environment: Mapping[str, str]) -> bool:
    """Homebrew counts: Hermes 0.22 ignores that value, but 0.19 refuses to write under it."""
    if environment.get("HERMES_MANAGED", "").strip().lower() not in ("", *_NOT_MANAGED):
        return True
    marker = home.path / ".managed"
    try:
        return marker.read_text("utf-8", "replace").strip().lower() not in _NOT_MANAGED
    except OSError:
        return marker.exists()
