"""`data`: back up, restore or erase."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tray_app.cli import messages, options
from tray_app.domain.i18n import _
from tray_app.present.settings import ERASE_QUESTION, RESTORE_QUESTION
from tray_app.service.features import backups
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    backup, restore, erase = (verbs.add_parser(name) for name in ("backup", "restore", "erase"))
    backup.add_argument("file", type=Path, metavar="FILE.zip")
    restore.add_argument("file", type=Path, metavar="FILE", help=_("a back-up or a daily copy"))
    for verb in (restore, erase):
        options.add_yes(verb)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.verb == "backup":
        messages.catch_up(workspace)
        backups.back_up_to(workspace, arguments.file)
        messages.tell(_("Saved to {path}.").format(path=arguments.file))
    elif arguments.verb == "restore":
        messages.confirm(_(RESTORE_QUESTION), arguments.yes)
        kept = backups.restore_from(workspace, arguments.file)
        messages.tell(_("Restored. What was there before is in {path}.").format(path=kept))
    else:
        messages.confirm(_(ERASE_QUESTION), arguments.yes)
        backups.erase_everything(workspace)
        messages.tell(_("Everything was erased."))
