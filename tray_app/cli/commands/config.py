"""`config`: settings."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import options, terminal
from tray_app.present.documents import document
from tray_app.present.settings import settings_document, settings_table, value_text
from tray_app.service.features.settings import change_settings
from tray_app.service.workspace import Workspace
from tray_app.system.settings_file import setting_named


def declare(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    listing, getting, setting = (verbs.add_parser(name) for name in ("list", "get", "set"))
    for verb in (getting, setting):
        verb.add_argument("key", metavar="KEY")
    setting.add_argument("value", metavar="VALUE")
    for verb in (listing, getting, setting):
        options.add_json(verb)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.verb == "list":
        if arguments.json:
            terminal.print_json(settings_document(workspace.settings))
        else:
            terminal.print_table(settings_table(workspace.settings))
        return
    setting = setting_named(arguments.key)
    if arguments.verb == "set":
        change_settings(workspace, {setting.key: arguments.value})
    value = workspace.settings[setting]
    if arguments.json:
        terminal.print_json(document(key=setting.key, value=value))
    elif arguments.verb == "get":
        print(value_text(value))
