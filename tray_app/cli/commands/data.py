"""`data`: back up, restore, forget a home or a host, or erase."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tray_app.cli import messages, options
from tray_app.domain.i18n import _
from tray_app.present.settings import (
    ERASE_QUESTION,
    FORGET_QUESTION,
    RESTORE_QUESTION,
    forgotten_text,
)
from tray_app.service.features import backups
from tray_app.service.features.catching_up import catch_up
from tray_app.service.features.forget import forget_home, forget_host
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    backup, restore, erase = (verbs.add_parser(name) for name in ("backup", "restore", "erase"))
    backup.add_argument("file", type=Path, metavar="FILE.zip")
    restore.add_argument("file", type=Path, metavar="FILE", help=_("a back-up or a daily copy"))
    forget = verbs.add_parser("forget", help=_("take a home's or a host's calls out of the ledger"))
    which = forget.add_mutually_exclusive_group(required=True)
    which.add_argument("--home", metavar="FOLDER", help=_("its folder, or a profile's name"))
    which.add_argument("--host", metavar="NAME")
    for verb in (restore, forget, erase):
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
    elif arguments.verb == "forget":
        name = arguments.home or arguments.host or ""
        messages.confirm(_(FORGET_QUESTION).format(name=name), arguments.yes)
        catch_up(workspace)
        calls = (forget_home if arguments.home else forget_host)(workspace, name)
        wake_others(workspace)
        messages.tell(forgotten_text(calls))
    else:
        messages.confirm(_(ERASE_QUESTION), arguments.yes)
        backups.erase_everything(workspace)
        messages.tell(_("Everything was erased."))
