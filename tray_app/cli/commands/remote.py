"""`remote`: Hermes on other machines."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.ledger.remotes import Remote, remotes
from tray_app.present.documents import document
from tray_app.present.health.checks import remote_checks, remote_fields
from tray_app.present.table import Figure
from tray_app.service.features.remotes import hosts
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    adding, removing, listing = (verbs.add_parser(name) for name in ("add", "remove", "list"))
    for verb in (adding, removing):
        verb.add_argument("name", metavar="NAME")
    adding.add_argument("target", metavar="SSH_TARGET")
    adding.add_argument("--ssh", default="ssh", help=_("the ssh command, with any options"))
    adding.add_argument(
        "--program", default=hosts.DEFAULT_PROGRAM, help=_("how to run hermes-tray there")
    )
    for verb in (adding, removing, listing):
        options.add_json(verb)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.verb == "add":
        hosts.add_remote(
            workspace,
            Remote(
                name=arguments.name,
                target=arguments.target,
                ssh=arguments.ssh,
                program=arguments.program,
            ),
        )
    elif arguments.verb == "remove":
        hosts.remove_remote(workspace, arguments.name)
    else:
        messages.catch_up(workspace)
    wake_others(workspace)
    known = remotes(workspace.ledger.db)
    if arguments.json:
        terminal.print_json(document(remotes=list(map(remote_fields, known))))
    elif known:
        terminal.print_figures(
            Figure(label=c.title, text=c.text) for c in remote_checks(known, workspace.today)
        )
