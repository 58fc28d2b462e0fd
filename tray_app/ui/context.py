"""What the window, its pages and the dialogs are given."""

from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from PySide6.QtWidgets import QApplication

from tray_app.domain.scope import Scope
from tray_app.present.actions import Action, ShowFailure
from tray_app.present.colours import ModelColours
from tray_app.service.features.meter.reading import Reading
from tray_app.service.workspace import Workspace
from tray_app.ui.appearance import Appearance
from tray_app.ui.loader import Loader
from tray_app.ui.shared_scope import SharedScope
from tray_app.ui.theme import Theme


class Context(NamedTuple):
    workspace: Workspace
    """For paths, settings and the clock. Only a loader's jobs may use the ledger."""
    appearance: Appearance
    queries: Loader
    tasks: Loader
    act: Callable[[Action], None]
    reading: Callable[[], Reading]
    shared_scope: SharedScope
    model_colours: ModelColours

    @property
    def scope(self) -> Scope:
        """The range and filters of every page. A page's `RangeBar` shows them, and any change."""
        return self.shared_scope.on(self.today)

    @property
    def theme(self) -> Theme:
        return self.appearance.theme

    @property
    def today(self) -> int:
        """The ledger's day, or this machine's while the ledger has never been readable."""
        snapshot = self.reading().snapshot
        return snapshot.day if snapshot else date.fromtimestamp(self.workspace.now()).toordinal()

    def show_failure(self, problem: str) -> None:
        """In the window, which opens if it has to."""
        self.act(ShowFailure(problem))


def new_context(
    app: QApplication,
    workspace: Workspace,
    act: Callable[[Action], None],
    reading: Callable[[], Reading],
) -> Context:
    return Context(
        workspace=workspace,
        appearance=Appearance(app, workspace),
        queries=Loader(workspace),
        tasks=Loader(workspace),
        act=act,
        reading=reading,
        shared_scope=SharedScope(),
        model_colours=ModelColours(),
    )
