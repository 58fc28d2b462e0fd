"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import date

from tray_app.domain.days import RANGE_NAMES, DayRange
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.service.workspace import Workspace


def add_json(parser: ArgumentParser, *, csv: bool = False) -> None:
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--json", action="store_true", help=_("print JSON"))
    if csv:
        forms.add_argument("--csv", action="store_true", help=_("print CSV"))


def add_yes(parser: ArgumentParser) -> None:
    parser.add_argument("-y", "--yes", action="store_true", help=_("do not ask"))


def add_range(parser: ArgumentParser, default: str = "today") -> None:
    parser.set_defaults(default_range=default)
    parser.add_argument(
        "--range", choices=RANGE_NAMES, help=_("default: {value}").format(value=default)
    )
    parser.add_argument("--since", type=_day, metavar="DATE", help=_("the first day"))
    parser.add_argument("--until", type=_day, metavar="DATE", help=_("the last day"))


def days(workspace: Workspace, arguments: Namespace) -> DayRange:
    if not (arguments.since or arguments.until):
        return workspace.days(arguments.range or arguments.default_range)
    if arguments.range:
        raise WrongInputError(_("Give either --range, or --since and --until."))
    return DayRange.between(arguments.since, arguments.until)


def whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise ArgumentTypeError(
                _("a whole number from {least} to {most}").format(least=least, most=most)
            )
        return int(text)

    return parse


def _day(text: str) -> int:
    try:
        return date.fromisoformat(text).toordinal()
    except ValueError:
        raise ArgumentTypeError(
            _("“{value}” is not a date like 2027-01-31").format(value=text)
        ) from None
