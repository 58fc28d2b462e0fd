"""Save a statement of what the Ledger shows."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QWidget

from tray_app.domain.i18n import _
from tray_app.present import wording
from tray_app.present.export import dated_name
from tray_app.present.formats import Money
from tray_app.present.statement.content import content
from tray_app.present.statement.page import as_html
from tray_app.service.features.statement import check_destination, statement
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.statement_pdf import as_pdf
from tray_app.ui.parts.text import Label, drop_down

FORMS = {".pdf": "PDF", ".html": "HTML"}


class StatementDialog(TaskDialog):
    def __init__(self, context: Context, parent: QWidget, by: str) -> None:
        super().__init__(context, parent, _("Save a statement"), _("Save…"))
        self._scope = context.scope
        self.by = drop_down({name: _(title) for name, title in wording.DIMENSIONS.items()})
        self.form = drop_down(FORMS)
        self.titles = QCheckBox(_("Name sessions by their titles"))
        fields = QFormLayout()
        fields.addRow(_("Group by"), self.by)
        fields.addRow(_("Format"), self.form)
        fields.addRow("", self.titles)
        about = _("It holds only the range and filters now shown, and no folder's path.")
        self.lay_out(Label(about, "quiet", wrap=True), fields)
        fields.setRowVisible(self.titles, False)
        self.by.currentIndexChanged.connect(
            lambda: fields.setRowVisible(self.titles, self.by.currentData() == "session")
        )
        self.by.setCurrentIndex(self.by.findData(by))

    def proceed(self) -> None:
        by, has_titles = self.by.currentData(), self.titles.isChecked()
        if (path := self._ask_for_path()) is None:
            return

        def write(workspace: Workspace) -> str:
            check_destination(path, list(FORMS))
            figures = statement(workspace, by, self._scope, has_titles=has_titles)
            words = content(figures, Money(workspace.settings))
            is_pdf = path.suffix.lower() == ".pdf"
            save_atomically(path, as_pdf(words) if is_pdf else as_html(words).encode())
            return _("Saved to {path}.").format(path=path)

        self.start(write, self.finish)

    def _ask_for_path(self) -> Path | None:
        suffix = self.form.currentData()
        name = dated_name("statement", self._scope.days, self.context.today) + suffix
        chosen, _kind = QFileDialog.getSaveFileName(
            self, self.windowTitle(), str(Path.home() / name), f"{FORMS[suffix]} (*{suffix})"
        )
        return Path(chosen) if chosen else None
