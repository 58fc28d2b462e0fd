"""`reset`: restart the live counters."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.present.documents import document
from tray_app.service.features.sessions.live import reset_counters
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--session", metavar="ID", help=_("default: the latest"))
    which.add_argument("--all", action="store_true", help=_("every session"))
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    messages.catch_up(workspace)
    session_id = reset_counters(workspace, arguments.session, arguments.all)
    if arguments.json:
        terminal.print_json(document(session_id=session_id))
    else:
        messages.tell(_("The live counters start again from now. The ledger is unchanged."))
