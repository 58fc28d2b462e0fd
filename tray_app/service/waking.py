"""Tells a running tray or collector that the user has changed something."""

from tray_app.service.workspace import Workspace
from tray_app.system.loopback import tell


def wake_others(workspace: Workspace) -> None:
    for endpoint in (workspace.paths.collector_endpoint, workspace.paths.tray_endpoint):
        tell(endpoint, {"kind": "wake"})
