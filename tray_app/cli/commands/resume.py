"""`resume`: let one conversation go on, or lift all that holds now."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options
from tray_app.cli.hold_output import print_holds
from tray_app.domain.i18n import _
from tray_app.present.budgets import still_held_text
from tray_app.present.formats import Money
from tray_app.service.features import stopping
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "session", nargs="?", metavar="SESSION", help=_("default: all that holds now")
    )
    parser.add_argument("--here", action="store_true", help=_("leave the remotes out"))
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    messages.catch_up(workspace)
    try:
        warnings = stopping.resume(workspace, arguments.session, only_here=arguments.here)
    finally:
        wake_others(workspace)
    if arguments.session is None:
        done = _("Nothing is held now.")
    else:
        money, job_names = Money(workspace.settings), workspace.job_names()
        remaining = stopping.holds_on_session(workspace, arguments.session)
        warnings += [still_held_text(hold, job_names, money) for hold in remaining]
        done = "" if warnings else _("The session can go on with its next message.")
    print_holds(workspace, done, warnings, as_json=arguments.json)
