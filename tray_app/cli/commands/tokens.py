"""`tokens`: where the tokens go."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.present.documents import scope_fields
from tray_app.present.formats import Money
from tray_app.present.tokens import avoidable_figure, tokens_document, tokens_table
from tray_app.service.features.avoidable import avoidable
from tray_app.service.features.suggestions.stored import refresh_suggestions
from tray_app.service.features.tokens.breakdown import breakdown
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    scope = options.scope(workspace, arguments)
    messages.catch_up(workspace)
    result = breakdown(workspace, scope)
    refresh_suggestions(workspace)
    share = avoidable(workspace, scope)
    if arguments.json:
        terminal.print_json(tokens_document(result, share) | scope_fields(scope))
    else:
        figure = avoidable_figure(share)
        terminal.print_table(tokens_table(result, figure, Money(workspace.settings)))
