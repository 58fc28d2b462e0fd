"""`statement`: a report to send to someone."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tray_app.cli import messages, options
from tray_app.domain.i18n import _
from tray_app.present import wording
from tray_app.present.formats import Money
from tray_app.present.statement.content import content
from tray_app.present.statement.page import as_html
from tray_app.service.features.statement import check_destination, statement
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically


def declare(parser: ArgumentParser) -> None:
    options.add_scope(parser, "today")
    parser.add_argument(
        "--by", choices=wording.DIMENSIONS, help=_("default: model, or session with --titles")
    )
    parser.add_argument("--titles", action="store_true", help=_("name sessions by their titles"))
    parser.add_argument("--output", type=Path, required=True, metavar="FILE.html")


def run(workspace: Workspace, arguments: Namespace) -> None:
    path = arguments.output
    check_destination(path, (".html", ".htm"))
    messages.catch_up(workspace)
    by = arguments.by or ("session" if arguments.titles else "model")
    scope = options.scope(workspace, arguments)
    figures = statement(workspace, by, scope, has_titles=arguments.titles)
    save_atomically(path, as_html(content(figures, Money(workspace.settings))).encode())
    if not figures.breakdown.rows:
        messages.tell(
            _("No row matches the filter.") if scope.only else _("No calls in this range.")
        )
    messages.tell(_("Saved to {path}.").format(path=path))
