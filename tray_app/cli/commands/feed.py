"""`feed`: what `remote` runs on the other machine."""

import sys
from argparse import ArgumentParser, Namespace

from tray_app.cli import options
from tray_app.service.features.remotes.feed import feed
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--after", type=options.whole(0, 2**62), default=0)
    parser.add_argument("--once", action="store_true")


def run(workspace: Workspace, arguments: Namespace) -> None:
    def send(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    feed(workspace, arguments.after, send, once=arguments.once)
