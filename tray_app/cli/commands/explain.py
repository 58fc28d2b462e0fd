"""`explain`: why a turn, a session or a range cost what it did."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.days import RANGE_NAMES
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.present import explain
from tray_app.present.formats import Money
from tray_app.service.features.explain import explain_asked
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", default="", metavar="SESSION")
    parser.add_argument(
        "--turn", type=options.whole(1, 10**7), metavar="N", help=_("one turn of the session")
    )
    options.add_scope(parser)
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.session in RANGE_NAMES:
        if arguments.range:
            raise WrongInputError(_("Give one range."))
        arguments.session, arguments.range = "", arguments.session
    if arguments.session:
        arguments.default_range = "all"
    messages.catch_up(workspace)
    scope = options.scope(workspace, arguments)
    explanation = explain_asked(workspace, scope, arguments.session, arguments.turn)
    money, job_names = Money(workspace.settings), workspace.job_names()
    if arguments.json:
        terminal.print_json(explain.explain_document(explanation, scope, money, job_names))
        return
    print(explain.headline(explanation, money))
    for sentence in explain.sentences(explanation, money, job_names):
        where = "" if explanation.turn else explain.evidence(sentence.cause)
        print(f"  {sentence.with_amount}" + (f" ({where})" if where else ""))
    comparison = explain.comparison_lines(explanation, money, job_names)
    for line in (*explain.notes(explanation), *comparison):
        print(line)
