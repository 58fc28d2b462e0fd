"""`report`: the ledger."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.cli.csv_output import write_csv
from tray_app.present import reports, wording
from tray_app.present.documents import report_document
from tray_app.present.export import report_csv
from tray_app.present.formats import Money
from tray_app.service.features.reports import report, with_titles
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    parser.add_argument("--by", choices=wording.DIMENSIONS, default="model")
    options.add_json(parser, csv=True)
    options.add_titles(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    scope = options.scope(workspace, arguments)
    messages.catch_up(workspace)
    result = report(workspace, arguments.by, scope)
    if options.wants_titles(arguments):
        result = with_titles(workspace, result)
    if arguments.json:
        terminal.print_json(report_document(result))
    elif options.wants_csv(arguments):
        write_csv(report_csv(report_document(result)), arguments.excel)
    else:
        money = Money(workspace.settings)
        table = reports.table(result, money)
        terminal.print_table(table._replace(notes=reports.notes(result.total, money)))
