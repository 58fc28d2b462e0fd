"""`collect`: the collector, alerts and the API, with no display."""

import signal
from argparse import ArgumentParser, Namespace

from tray_app.api.outputs import Outputs
from tray_app.cli import messages
from tray_app.domain.i18n import _
from tray_app.service.background.loop import BackgroundLoop
from tray_app.service.workspace import Workspace
from tray_app.system.log import start_log


def declare(parser: ArgumentParser) -> None:
    """It has no options."""


def run(workspace: Workspace, arguments: Namespace) -> None:
    workspace.paths.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    start_log(workspace.paths.log, to_terminal=True)
    loop = BackgroundLoop(workspace, Outputs(workspace))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_arguments: loop.stop())
    messages.tell(_("Collecting into {path}.").format(path=workspace.paths.ledger))
    loop.run()
