"""`disconnect`: remove the bridge. The ledger stays."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import options
from tray_app.cli.commands.connect import show
from tray_app.service.features.connection.connection import disconnect
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    show(workspace, disconnect(workspace), arguments.json)
