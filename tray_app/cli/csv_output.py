"""CSV goes to standard output for programs, or to a file for Excel."""

from pathlib import Path

from tray_app.cli import messages, terminal
from tray_app.domain.i18n import _
from tray_app.present.export import for_excel
from tray_app.service.features.statement import check_destination
from tray_app.system.files import save_atomically


def write_csv(text: str, path: Path | None) -> None:
    if path is None:
        terminal.print_csv(text)
        return
    check_destination(path, [".csv"])
    save_atomically(path, for_excel(text))
    messages.tell(_("Saved to {path}.").format(path=path))
