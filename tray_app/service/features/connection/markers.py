"""The file that makes a home's bridge ask before each call, and tells it whom to ask."""

import os
from contextlib import suppress

import msgspec

from tray_app.domain.errors import TrayError
from tray_app.hermes.homes import Home
from tray_app.service.features.connection import bridge_setup
from tray_app.service.features.holds import may_refuse
from tray_app.service.workspace import Workspace
from tray_app.system.programs import own_command

COMMAND = "may-call"
# What decides the app's folders, days and language, and what Python needs in order to start.
_VARIABLES = (
    *("HERMES_HOME", "HERMES_TRAY_HOME", "HERMES_MANAGED_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME"),
    *("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA", "SYSTEMROOT", "TEMP", "TMPDIR"),
    *("TZ", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG", "PATH", "PYTHONPATH"),
)


class Marker(msgspec.Struct, frozen=True):
    data: str
    """The data folder of the install that wrote it: two installs can watch one home."""
    key: str
    """The collector repeats it, so that the bridge knows who answers."""
    command: list[str]
    environment: dict[str, str]


def own_marker(workspace: Workspace, home: Home) -> Marker | None:
    with suppress(OSError, ValueError):
        text = (home.bridge_data / bridge_setup.BRAKE_MARKER).read_bytes()
        marker = msgspec.json.decode(text, type=Marker)
        return marker if marker.data == str(workspace.paths.data) else None
    return None


def follow_holds(workspace: Workspace) -> None:
    """After any change to stops, budgets or connections.

    A home that cannot be written to keeps no other from its marker: `unstoppable` names it.
    """
    is_wanted = workspace.paths.ledger.exists() and may_refuse(workspace)
    for home in workspace.homes:
        with suppress(OSError, TrayError):
            _set_marker(workspace, home, is_wanted=is_wanted)


def _set_marker(workspace: Workspace, home: Home, *, is_wanted: bool) -> None:
    present, wanted = own_marker(workspace, home), None
    if is_wanted and home.plugin.exists():
        environment = workspace.environment
        wanted = Marker(
            data=str(workspace.paths.data),
            key=present.key if present else os.urandom(16).hex(),
            command=[*own_command(), COMMAND],
            environment={name: environment[name] for name in _VARIABLES if name in environment},
        )
    if wanted != present:
        bridge_setup.require_safe_route(home, workspace.roots)
        content = msgspec.json.encode(wanted) if wanted else None
        bridge_setup.set_switch(home, bridge_setup.BRAKE_MARKER, content)
