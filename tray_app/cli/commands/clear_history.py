"""`clear-history`: remove finished sessions' detail."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.present.documents import document
from tray_app.present.sessions.tables import CLEAR_QUESTION, cleared_text
from tray_app.service.features.sessions.clearing import clear_history
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_yes(parser)
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    messages.confirm(_(CLEAR_QUESTION), arguments.yes)
    messages.catch_up(workspace)
    cleared = clear_history(workspace)
    wake_others(workspace)
    if arguments.json:
        terminal.print_json(document(cleared_sessions=cleared))
    else:
        messages.tell(cleared_text(cleared))
