"""`may-call`: what the bridge runs before a call, when no collector answers it."""

import sys
from argparse import ArgumentParser, Namespace

import msgspec

from tray_app.domain.errors import WrongInputError
from tray_app.service.features.brake import catch_up_and_answer, decode_question
from tray_app.service.workspace import Workspace


def declare(_parser: ArgumentParser) -> None:
    """The question comes on standard input."""


def run(workspace: Workspace, _arguments: Namespace) -> None:
    try:
        asked = decode_question(sys.stdin.buffer.read())
    except ValueError as error:
        raise WrongInputError(str(error)) from None
    sys.stdout.buffer.write(msgspec.json.encode(catch_up_and_answer(workspace, asked)))
