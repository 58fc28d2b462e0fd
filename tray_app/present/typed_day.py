"""A date as people type or paste it."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime

from tray_app.domain.days import parse_day
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _

EARLIEST_YEAR = 2000
# 01/12/2026 is left out: it is January in one country and December in the next.
_FORMS = ("%Y %m %d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")


def typed_day(typed: str) -> int:
    day = _read(unicodedata.normalize("NFKC", typed).strip())
    if date.fromordinal(day).year < EARLIEST_YEAR:
        message = _("“{value}” is before the year {year}.")
        raise WrongInputError(message.format(value=typed, year=EARLIEST_YEAR))
    return day


def _read(text: str) -> int:
    words = " ".join(re.split(r"[\W年月日]+", text)).strip()
    for form in _FORMS:
        with suppress(ValueError):
            return datetime.strptime(words, form).toordinal()
    return parse_day(text)
