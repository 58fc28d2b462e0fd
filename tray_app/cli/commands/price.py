"""`price`: what one call costs, and why."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import datetime

from tray_app.cli import options, terminal
from tray_app.domain.i18n import _
from tray_app.domain.usage import Usage
from tray_app.hermes.answers.block import region_named, tier_named
from tray_app.hermes.records import MAX_CALL_TOKENS
from tray_app.present import prices
from tray_app.present.formats import Money
from tray_app.service.features.prices.own_prices import price_call, route_named
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    tokens = options.whole(0, MAX_CALL_TOKENS)
    parser.add_argument("--provider", required=True, help=_("Hermes' provider id"))
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", default="", metavar="URL")
    parser.add_argument("--at", type=_instant, metavar="ISO", help=_("default: now"))
    parser.add_argument(
        "--input", type=tokens, required=True, metavar="N", help=_("uncached tokens")
    )
    parser.add_argument("--cache-read", type=tokens, default=0, metavar="N")
    parser.add_argument("--cache-write", type=tokens, default=0, metavar="N")
    parser.add_argument("--output", type=tokens, required=True, metavar="N")
    parser.add_argument("--cache-ttl", choices=("5m", "1h"), default="5m")
    parser.add_argument(
        "--tier",
        default="",
        metavar="NAME",
        help=_("a service tier or speed, such as flex or fast"),
    )
    parser.add_argument(
        "--region", default="", metavar="NAME", help=_("where inference is kept, such as us")
    )
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    route = route_named(arguments.provider, arguments.base_url, arguments.model)
    route = route._replace(tier=tier_named(arguments.tier), region=region_named(arguments.region))
    usage = Usage(
        input_tokens=arguments.input,
        cache_read_tokens=arguments.cache_read,
        cache_write_tokens=arguments.cache_write,
        output_tokens=arguments.output,
    )
    at = workspace.now() if arguments.at is None else arguments.at
    quote, price = price_call(workspace, route, at, usage, arguments.cache_ttl == "1h")
    if arguments.json:
        terminal.print_json(prices.price_document(quote, price))
    else:
        terminal.print_table(prices.price_table(usage, quote, price, Money(workspace.settings)))


def _instant(text: str) -> float:
    """Without a zone, local time."""
    try:
        return max(0, datetime.fromisoformat(text).timestamp())
    except (ValueError, OSError, OverflowError):
        message = _("“{value}” is not a time like 2027-01-31T12:00:00Z")
        raise ArgumentTypeError(message.format(value=text)) from None
