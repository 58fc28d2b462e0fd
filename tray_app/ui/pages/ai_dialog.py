"""Asks the user's model for suggestions."""

import json

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from tray_app.domain.i18n import _
from tray_app.present.suggestions.cards import verdicts_text
from tray_app.service.features.suggestions import ai
from tray_app.service.features.suggestions.aggregates import Aggregates
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.text import Label, named


class AiDialog(TaskDialog):
    """Shows exactly what will be sent before it is."""

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, _("Ask your model"), _("Send"))
        self._facts: Aggregates | None = None
        self.preview = named(QPlainTextEdit(readOnly=True), _("What is sent"))
        self.preview.hide()
        about = _("Hermes sends these sums, and nothing else, to the model that it is set to use.")
        self.lay_out(Label(about, wrap=True), self.preview)
        self.start(ai.material, self._show, only_reads=True)

    def proceed(self) -> None:
        if facts := self._facts:
            self.start(lambda space: verdicts_text(ai.refresh_with_ai(space, facts)), self.finish)
        else:
            self.start(ai.material, self._show, only_reads=True)

    def _show(self, facts: Aggregates) -> None:
        self._facts = facts
        self.preview.setPlainText(json.dumps(facts.document(), indent=2, ensure_ascii=False))
        self.preview.show()
