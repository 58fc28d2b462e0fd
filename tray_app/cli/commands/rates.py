"""`rates`: the user's own prices, and the rate table."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tray_app.cli import messages, options, terminal
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.prices import KINDS, RouteRule
from tray_app.present import prices
from tray_app.present.documents import document
from tray_app.service.features.prices import own_prices
from tray_app.service.features.prices.price_sheet import read_sheet
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True)
    listing = verbs.add_parser("list", help=_("your prices, and the rates of each route in use"))
    setting = verbs.add_parser("set", help=_("set a price, an alias or a route's kind"))
    removing = verbs.add_parser("remove", help=_("remove what you set"))
    importing = verbs.add_parser("import", help=_("take prices from a CSV file"))
    updating = verbs.add_parser("update", help=_("download a new rate table"))
    for verb in (setting, removing):
        verb.add_argument("--model", default="", help=_("default: any"))
        verb.add_argument("--provider", default="", help=_("a provider id or a host; default: any"))
    for name in ("--input", "--output", "--cache-read", "--cache-write"):
        setting.add_argument(name, type=float, metavar="USD", help=_("per million tokens"))
    setting.add_argument("--alias", metavar="MODEL", help=_("price it as this model"))
    setting.add_argument("--kind", choices=KINDS)
    importing.add_argument("file", type=Path)
    updating.add_argument("--from", dest="source", help=_("a models.dev file or URL"))
    for verb in (setting, removing, importing):
        verb.add_argument("--reprice", action="store_true", help=_("change priced calls too"))
    for verb in (listing, setting, removing, importing, updating):
        options.add_json(verb)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.verb == "list":
        _list(workspace, arguments)
        return
    if arguments.verb == "update":
        # Loads genai-prices, which no other verb needs.
        from tray_app.service.features.prices.update import update_rates

        updated = update_rates(workspace, arguments.source)
        calls = updated.newly_priced_calls
        for problem in updated.problems:
            messages.tell(problem)
        result = document(as_of=updated.as_of, models=updated.models, priced_calls=calls)
    else:
        rules = _rules(workspace, arguments)
        messages.catch_up(workspace)
        merge = arguments.verb != "remove"
        calls = own_prices.set_rules(workspace, rules, reprice=arguments.reprice, merge=merge)
        result = document(rules=[rule._asdict() for rule in rules], priced_calls=calls)
    wake_others(workspace)
    if arguments.json:
        terminal.print_json(result)
    else:
        messages.tell(_("Saved.") + " " + prices.repriced_text(calls))


def _rules(workspace: Workspace, arguments: Namespace) -> list[RouteRule]:
    if arguments.verb == "import":
        sheet = read_sheet(arguments.file)
        for line in prices.ignored_text(sheet.ignored_columns):
            messages.tell(line)
        return sheet.rules
    given = {name: value for name, value in vars(arguments).items() if name in RouteRule._fields}
    rule = own_prices.checked_rule(RouteRule(**given))
    if arguments.verb == "set" and rule.says_nothing:
        raise WrongInputError(_("Give --input and --output, --alias or --kind."))
    stored = (own.target for own in own_prices.list_rates(workspace).rules)
    if arguments.verb == "remove" and rule.target not in stored:
        raise WrongInputError(_("You have set nothing for that model and provider."))
    return [rule]


def _list(workspace: Workspace, arguments: Namespace) -> None:
    messages.catch_up(workspace)
    listing = own_prices.list_rates(workspace)
    if arguments.json:
        terminal.print_json(prices.rates_document(listing))
    else:
        terminal.print_table(prices.rules_table(listing))
        print()
        terminal.print_table(prices.in_use_table(listing))
