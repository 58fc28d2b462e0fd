"""What the window, its pages and the dialogs are given."""

from collections.abc import Callable
from typing import NamedTuple

from tray_app.present.meter.attention import Action
from tray_app.service.workspace import Workspace
from tray_app.ui.loader import Loader
from tray_app.ui.theme import Theme


class Context(NamedTuple):
    workspace: Workspace
    theme: Theme
    queries: Loader
    tasks: Loader
    """For actions that can take seconds, so that they hold up no page."""
    act: Callable[[Action], None]
