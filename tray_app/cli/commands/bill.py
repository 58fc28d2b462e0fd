"""`bill`: why a provider's bill differs from the ledger."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tray_app.cli import messages, options, terminal
from tray_app.domain.bills.records import PROVIDERS, Bill
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.present.bill import ADOPTING, BillView, adopting_command, bill_document, bill_view
from tray_app.service.features.bills.check import check_bill
from tray_app.service.features.bills.reading import read_bill, total_bill, typed_total, utc_days
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("file", nargs="?", type=Path, help=_("the provider's CSV export"))
    source.add_argument("--total", metavar="USD", help=_("what the provider billed"))
    parser.add_argument("--provider", type=str.lower, choices=PROVIDERS)
    options.add_range(parser, "month")
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    bill = _bill(workspace, arguments)
    messages.catch_up(workspace)
    check = check_bill(workspace, bill)
    if arguments.json:
        terminal.print_json(bill_document(check, workspace.today))
    else:
        _print(bill_view(check, workspace.today))


def _bill(workspace: Workspace, arguments: Namespace) -> Bill:
    if arguments.file:
        if arguments.range or arguments.since or arguments.until:
            raise WrongInputError(_("A file is compared on its own days; leave out the range."))
        return read_bill(arguments.file, arguments.provider)
    if not arguments.provider:
        raise WrongInputError(_("A total needs --provider."))
    days = options.days(workspace, arguments)
    choice = days if arguments.since or arguments.until else arguments.range or "month"
    return total_bill(arguments.provider, typed_total(arguments.total), utc_days(workspace, choice))


def _print(view: BillView) -> None:
    print(view.title)
    terminal.print_figures(view.figures)
    print()
    width = max((len(finding.amount) for finding in view.findings), default=0)
    for finding in view.findings:
        print(f"{finding.amount:>{width}}  {finding.text}")
        for rule in finding.prices:
            print(f"{'':>{width}}  {adopting_command(rule)}")
    for note in view.notes:
        print(note)
    if any(finding.prices for finding in view.findings):
        print(_(ADOPTING))
