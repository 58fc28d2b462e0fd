"""`sessions`: history, or one session in full."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.ledger.read.session_search import SORTS, SessionQuery
from tray_app.present import formats
from tray_app.present.formats import Money
from tray_app.present.meter import figures
from tray_app.present.sessions import documents, tables
from tray_app.present.table import Cell, Column
from tray_app.service.features.sessions.history import history, session_detail
from tray_app.service.features.sessions.live import find_session
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID")
    parser.add_argument("--search", default="", help=_("words in the project, model, source or id"))
    parser.add_argument("--sort", choices=SORTS, default="time")
    parser.add_argument("--limit", type=options.whole(1, 10**7), default=50, metavar="N")
    options.add_range(parser, "all")
    options.add_json(parser, csv=True)


def run(workspace: Workspace, arguments: Namespace) -> None:
    days = options.days(workspace, arguments)
    if arguments.id and arguments.csv:
        raise WrongInputError(_("One session has no CSV form; use --json."))
    messages.catch_up(workspace)
    if arguments.id:
        _show_one(workspace, arguments)
        return
    query = SessionQuery(
        days=days, search=arguments.search, sort=arguments.sort, limit=arguments.limit
    )
    listed = history(workspace, query)
    if arguments.json:
        terminal.print_json(documents.history_document(listed))
    elif arguments.csv:
        terminal.print_csv(documents.history_csv(documents.history_document(listed)))
    else:
        money = Money(workspace.settings)
        table = tables.history_table(listed, workspace.job_names(), money, workspace.today)
        rows = [
            row._replace(cells=[Cell(formats.one_line(one.session.session_id)), *row.cells])
            for one, row in zip(listed, table.rows, strict=True)
        ]
        terminal.print_table(
            table._replace(columns=[Column("ID", is_numeric=False), *table.columns], rows=rows)
        )


def _show_one(workspace: Workspace, arguments: Namespace) -> None:
    detail = session_detail(workspace, find_session(workspace, arguments.id).key)
    if arguments.json:
        terminal.print_json(documents.detail_document(detail))
        return
    money = Money(workspace.settings)
    print(formats.one_line(detail.view.session.session_id))
    terminal.print_figures(tables.cards(detail, money))
    print(*figures.pricing_lines(detail.view), "", sep="\n")
    terminal.print_table(tables.steps_table(detail, money))
    if detail.subagents:
        print()
        terminal.print_table(tables.subagents_table(detail, money, workspace.today))
