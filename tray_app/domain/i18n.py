"""Translation of visible text. The language is the process's, as gettext has it."""

import gettext
from pathlib import Path

_catalogue = [gettext.NullTranslations()]


def use_language(language: str, folder: Path) -> None:
    _catalogue[0] = gettext.translation("hermes-tray", folder, [language], fallback=True)


def _(message: str) -> str:
    return _catalogue[0].gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue[0].ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Marks a message in a table of constants; `_` translates it when it is shown."""
    return message
