"""Settings as JSON and as a table."""

import json

from tray_app.domain.i18n import N_, _
from tray_app.present.documents import Document, document
from tray_app.present.table import Cell, Column, Row, Table
from tray_app.system.settings import ALL
from tray_app.system.settings_file import Settings

GROUPS = {
    N_("Display"): ("icon", "display", "currency"),
    N_("Recording"): ("hermes", "history", "collector"),
}
"""The tabs of the Settings page, and the sections of the file that each shows."""


def settings_document(values: Settings) -> Document:
    return document(settings={s.key: values[s] for s in ALL}, problems=values.problems)


def value_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_table(values: Settings) -> Table:
    columns = [Column(title, False) for title in (_("Key"), _("Value"), _("Meaning"))]
    rows = [Row([Cell(s.key), Cell(value_text(values[s])), Cell(_(s.description))]) for s in ALL]
    return Table(columns, rows)
