"""`connect`: install and enable the bridge."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from tray_app.cli import options, terminal
from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.present.documents import document
from tray_app.present.formats import one_line
from tray_app.present.health.checks import profile_state
from tray_app.present.meter.attention import restart_text
from tray_app.present.table import Figure
from tray_app.service.features.connection.connection import Survey, connect
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace
from tray_app.system import settings


def declare(parser: ArgumentParser) -> None:
    meaning = _(settings.STREAM_TIMING.description)
    parser.add_argument("--stream-timing", action=BooleanOptionalAction, help=meaning)
    parser.add_argument("--hermes", metavar="PROGRAM", help=_(settings.HERMES_COMMAND.description))
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    program = arguments.hermes
    if program and os.path.dirname(program):
        program = os.path.abspath(program)  # It is kept as a setting, and run from anywhere.
    show(workspace, connect(workspace, arguments.stream_timing, program), arguments.json)


def show(workspace: Workspace, survey: Survey, as_json: bool) -> None:
    wake_others(workspace)
    if as_json:
        profiles = [
            {"profile": p.home.profile, "bridge": p.state, "error": p.error or None}
            for p in survey.profiles
        ]
        restart = [
            {"pid": process.pid, "command": process.command} for process in survey.to_restart
        ]
        terminal.print_json(document(profiles=profiles, restart=restart))
    else:
        terminal.print_figures(
            Figure(label=one_line(p.home.profile), text=profile_state(p._replace(error="")))
            for p in survey.profiles
        )
        if survey.to_restart:
            print(restart_text(survey.to_restart))
    if survey.failures:
        raise TrayError("\n".join(dict.fromkeys(survey.failures)))
