"""The Settings page's Data tab: back up, restore and erase."""

from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog

from tray_app.domain.i18n import _
from tray_app.present.actions import Quit
from tray_app.present.settings import ERASE_QUESTION, RESTORE_QUESTION
from tray_app.service.features import backups
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.page import Page
from tray_app.ui.parts.dialog import Confirmation
from tray_app.ui.parts.figures import described
from tray_app.ui.parts.layout import column, rule
from tray_app.ui.parts.text import Button

ARCHIVES = "Zip (*.zip)"


class BackupsTab(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        actions = (
            (_("Back up"), _("Saves the ledger and the settings as one file."), self._back_up),
            (_("Restore"), _("Puts a back-up in their place, then catches up."), self._restore),
            (
                _("Erase all data"),
                _("Removes all that the app has stored, and quits."),
                self._erase,
            ),
        )
        lines = [
            described(title, text, Button(title + "…", action)) for title, text, action in actions
        ]
        self.fill_with(column(*(part for line in lines for part in (line, rule())), None, gap=0))

    def _back_up(self) -> None:
        def save(workspace: Workspace) -> str:
            backups.back_up_to(workspace, Path(chosen))
            return _("Saved to {path}.").format(path=chosen)

        suggested = str(Path.home() / "hermes-tray-backup.zip")
        chosen, _kind = QFileDialog.getSaveFileName(self, _("Back up"), suggested, ARCHIVES)
        if chosen:
            self.perform(save)

    def _restore(self) -> None:
        def restore(workspace: Workspace) -> str:
            kept = backups.restore_from(workspace, Path(chosen))
            return _("Restored. What was there before is in {path}.").format(path=kept)

        folder, kinds = str(self.context.workspace.paths.backups), _("Back-ups") + " (*.zip *.db)"
        chosen, _kind = QFileDialog.getOpenFileName(self, _("Restore"), folder, kinds)
        if chosen:
            Confirmation(self.context, self, _("Restore"), _(RESTORE_QUESTION), restore).open()

    def _erase(self) -> None:
        def erase(workspace: Workspace) -> str:
            backups.erase_everything(workspace)
            return ""

        dialog = Confirmation(self.context, self, _("Erase all data"), _(ERASE_QUESTION), erase)
        dialog.accepted.connect(lambda: self.context.act(Quit()))
        dialog.open()
