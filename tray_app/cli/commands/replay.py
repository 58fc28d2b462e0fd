"""`replay`: history under another configuration."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.tokens.categories import MCP, TOOLSET
from tray_app.present.best_changes import best_table
from tray_app.present.documents import document, scope_fields
from tray_app.present.formats import Money, one_line
from tray_app.present.replay import assumptions, cards, replay_document, table
from tray_app.service.features.replay import model_choices, replay
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    options.add_scope(parser)
    for name in ("--without-mcp", "--without-toolset"):
        parser.add_argument(name, action="append", default=[], metavar="NAME")
    parser.add_argument("--model", default="", help=_("on this model"))
    parser.add_argument("--list-models", action="store_true", help=_("list the models to try"))
    parser.add_argument("--provider", default="", help=_("default: each call's own"))
    parser.add_argument("--cache-ttl", choices=["1h"])
    tokens = options.whole(1, 10**8)
    parser.add_argument("--cap-tool-results", type=tokens, default=0, metavar="TOKENS")
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    scope = options.scope(workspace, arguments)
    parts = [MCP + name for name in arguments.without_mcp]
    parts += [TOOLSET + name for name in arguments.without_toolset]
    change = Change(
        without=frozenset(parts),
        model=arguments.model,
        provider=arguments.provider,
        long_cache=bool(arguments.cache_ttl),
        result_cap_tokens=arguments.cap_tool_results,
    )
    messages.catch_up(workspace)
    if arguments.list_models:
        _list_models(workspace, arguments)
        return
    result, money = replay(workspace, scope, change), Money(workspace.settings)
    if arguments.json:
        terminal.print_json(replay_document(result) | scope_fields(scope))
        return
    terminal.print_figures(cards(result, money))
    if change == Change():
        print()
        terminal.print_table(best_table(result, money, with_options=True))
        return
    for by_day in (False, True):
        print()
        terminal.print_table(table(result, money, by_day=by_day))
    print("", *assumptions(result), sep="\n")


def _list_models(workspace: Workspace, arguments: Namespace) -> None:
    models = model_choices(workspace, arguments.provider)
    if arguments.json:
        terminal.print_json(document(models=models))
    else:
        print(*map(one_line, models), sep="\n")
