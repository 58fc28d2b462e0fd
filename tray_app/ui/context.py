"""What the window, its pages and the dialogs are given."""

from collections.abc import Callable
from typing import NamedTuple

from tray_app.present.actions import Action
from tray_app.service.workspace import Workspace
from tray_app.ui.loader import Loader
from tray_app.ui.theme import Theme


class Context(NamedTuple):
    workspace: Workspace
    theme: Theme
    queries: Loader
    tasks: Loader
    act: Callable[[Action], None]

    def show_failure(self, problem: str) -> None:
        """In the window, which opens if it has to."""
        self.act(Action("failed", problem))
