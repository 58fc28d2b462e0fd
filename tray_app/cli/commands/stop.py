"""`stop`: end a conversation's turn at its next model call, and hold it until `resume`."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options
from tray_app.cli.hold_output import print_holds
from tray_app.domain.i18n import _
from tray_app.ledger.read.session_list import session_named
from tray_app.service.features import stopping
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("session", nargs="?", metavar="SESSION")
    which.add_argument("--all", action="store_true", help=_("every session, also new ones"))
    parser.add_argument("--here", action="store_true", help=_("leave the remotes out"))
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    # A stop must not wait for an import, or for a remote that is down.
    if not (arguments.all or session_named(workspace.ledger.db, arguments.session)):
        messages.catch_up(workspace)
    try:
        warnings = stopping.stop(workspace, arguments.session, only_here=arguments.here)
    finally:
        wake_others(workspace)
    if warnings:
        done = _("The stop is stored, but it may not hold:")
    elif arguments.all:
        done = _("Every session is held from its next model call, until “hermes-tray resume”.")
    else:
        done = _("The session is held from its next model call, until it is resumed.")
    print_holds(workspace, done, warnings, as_json=arguments.json)
