"""What every page of the window shares: loading off-thread, remembering choices, exporting."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from tray_app.domain.i18n import _
from tray_app.present.actions import ShowDone, WindowAction
from tray_app.present.documents import Document
from tray_app.present.export import as_json, dated_name, for_excel
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically
from tray_app.ui.context import Context
from tray_app.ui.parts.layout import Part, column
from tray_app.ui.parts.table_view import Sort, TableView

T = TypeVar("T")


class Page(QWidget):
    follows_ledger = True
    """Whether it is refreshed when new calls arrive."""

    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__()
        self.context = context
        self.memory = memory

    def refresh(self) -> None:
        """Show the present state, if the page shows any."""

    def act(self, action: WindowAction) -> None:
        """Do an action that `page_for` sends to this page."""

    def step_back(self) -> bool:
        """Close what the page has opened within itself. False if there is nothing to close."""
        return False

    def lay_out(self, *parts: Part) -> None:
        """The last part takes the room that is left."""
        layout = column(*parts, gap=12)
        layout.setContentsMargins(22, 16, 22, 14)
        layout.setStretch(len(parts) - 1, 1)
        self.setLayout(layout)

    def fill_with(self, part: Part) -> None:
        layout = column(part)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def load(self, work: Callable[[Workspace], T], done: Callable[[T], object]) -> None:
        self.context.queries.submit(self, work, done, self.fail, replaces=True)

    def perform(self, work: Callable[[Workspace], str | None], *, is_slow: bool = True) -> None:
        """Run an action, and show any sentence that it returns. Quick ones keep their order."""
        context = self.context
        context.tasks.submit(
            self,
            work,
            lambda text: context.act(ShowDone(text)),
            self.fail,
            is_slow=is_slow,
            failed_unseen=context.show_failure,
        )

    def fail(self, problem: str) -> None:
        self.context.show_failure(problem)

    def remember_sort(self, table: TableView, name: str, default: Sort | None) -> None:
        stored = re.fullmatch(
            r"(?P<sign>[+-])(?P<column>\d+)", str(self.memory.value(f"{name}/sort"))
        )
        table.sort = Sort(int(stored["column"]), stored["sign"] == "-") if stored else default

        def save() -> None:
            if sort := table.sort:
                sign = "-" if sort.descending else "+"
                self.memory.setValue(f"{name}/sort", f"{sign}{sort.column}")

        table.sort_changed.connect(save)

    def export(
        self, name: str, build: Callable[[Workspace], Document], as_csv: Callable[[Document], str]
    ) -> None:
        stem = dated_name(name, self.context.scope.days, self.context.today)
        suggested, kinds = str(Path.home() / f"{stem}.csv"), "CSV (*.csv);;JSON (*.json)"
        chosen, kind = QFileDialog.getSaveFileName(self, _("Export"), suggested, kinds)
        path = Path(chosen)
        is_json = path.suffix.lower() == ".json" or (
            path.suffix.lower() != ".csv" and "JSON" in kind
        )

        def write(workspace: Workspace) -> str:
            document = build(workspace)
            data = as_json(document).encode() if is_json else for_excel(as_csv(document))
            save_atomically(path, data)
            return _("Saved to {path}.").format(path=path)

        if chosen:
            self.perform(write)
