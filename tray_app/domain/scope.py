"""Which calls a page or a command is about: some days, and filters on any dimensions."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from tray_app.domain.days import DayRange, iso, parse_day
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _

KEYS = (
    "model", "provider", "day", "session", "source", "profile", "project", "purpose", "job", "host"
)  # fmt: skip
NO_VALUE = "(none)"
"""Typed for the calls that have no such label. An empty value is more often a script's slip."""
Only = Mapping[str, tuple[str, ...]]
NO_FILTERS: Only = MappingProxyType({})


class Scope(NamedTuple):
    days: DayRange = DayRange()
    only: Only = NO_FILTERS
    """Every key must hold, by any one of its values. An empty value means no such label."""

    def narrowed(self, key: str, *values: str) -> "Scope":
        """These values take the place of any that the key had."""
        return self._replace(only={**self.only, key: values})


EVERYTHING = Scope()


def parse_only(pairs: Iterable[str]) -> Only:
    """From texts like `model=gpt-5`."""
    only: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        key, value = _parse_pair(pair)
        if value not in only.setdefault(key, ()):
            only[key] += (value,)
    return only


def _parse_pair(pair: str) -> tuple[str, str]:
    typed_key, _equals, typed_value = pair.partition("=")
    key, value = typed_key.strip().lower(), typed_value.strip()
    if not (key and value):
        raise WrongInputError(
            _("“{value}” is not a filter like project=website.").format(value=pair)
        )
    if key not in KEYS:
        raise WrongInputError(
            _("There is no filter “{name}”. Use one of {choices}.").format(
                name=typed_key, choices=", ".join(KEYS)
            )
        )
    if key == "day":
        return key, iso(parse_day(value))
    return key, "" if value == NO_VALUE else value
