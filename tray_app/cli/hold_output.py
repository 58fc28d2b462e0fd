"""What `stop` and `resume` print."""

from collections.abc import Sequence

from tray_app.cli import messages, terminal
from tray_app.present.budgets import hold_fields
from tray_app.present.documents import document
from tray_app.service.features.holds import list_holds
from tray_app.service.workspace import Workspace


def print_holds(workspace: Workspace, done: str, warnings: Sequence[str], *, as_json: bool) -> None:
    if as_json:
        on = list(map(hold_fields, list_holds(workspace)))
        terminal.print_json(document(holds=on, warnings=list(warnings)))
    elif done:
        messages.tell(done)
    for warning in warnings:
        messages.tell(warning)
