"""`speed`: models side by side."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.present import speed
from tray_app.present.formats import Money
from tray_app.service.features.speed import compare_speeds
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    scope = options.scope(workspace, arguments)
    messages.catch_up(workspace)
    speeds = compare_speeds(workspace, scope)
    if arguments.json:
        terminal.print_json(speed.speed_document(speeds, scope))
    else:
        terminal.print_table(speed.terminal_table(speeds, Money(workspace.settings)))
