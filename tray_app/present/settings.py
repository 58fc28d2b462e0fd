"""Settings as JSON and as a table."""

import json

from tray_app.domain.i18n import N_, _, ngettext
from tray_app.present.documents import Document, document
from tray_app.present.table import Cell, Column, Row, Table
from tray_app.system.settings import ALL
from tray_app.system.settings_file import Settings

GROUPS = {
    N_("Display"): ("desktop", "icon", "display", "currency"),
    N_("Recording"): ("hermes", "history", "collector"),
    N_("Notifications"): ("notify",),
    N_("Alerts and AI"): ("alerts", "ai"),
    N_("API and exports"): ("api", "export"),
}
"""The tabs of the Settings page, and the sections of the file that each shows."""
RESTORE_QUESTION = N_(
    "Replace the ledger and the settings with the back-up? The present ones are kept."
)
FORGET_QUESTION = N_(
    "Take the calls of {name} out of every total? Those that another home also has stay."
)
ERASE_QUESTION = N_(
    "Erase the ledger, its back-ups, the journals and the settings, and remove the bridge? "
    "This cannot be undone. Hermes' own totals are imported again when the app next runs."
)


def settings_document(values: Settings) -> Document:
    return document(settings={s.key: values[s] for s in ALL}, problems=values.problems)


def value_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_table(values: Settings) -> Table:
    columns = [Column(title, is_numeric=False) for title in (_("Key"), _("Value"), _("Meaning"))]
    rows = [Row([Cell(s.key), Cell(value_text(values[s])), Cell(_(s.description))]) for s in ALL]
    return Table(columns=columns, rows=rows)


def forgotten_text(calls: int) -> str:
    return ngettext("{n} call was forgotten.", "{n} calls were forgotten.", calls).format(n=calls)
