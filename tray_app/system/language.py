"""The language that the system asks for."""

import sys
from collections.abc import Mapping

# Programs started from the Start menu or the Finder get no LANG.
if sys.platform == "win32":
    import ctypes
    import locale

    def _desktop_language() -> str:
        return locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")

elif sys.platform == "darwin":

    def _desktop_language() -> str:
        from Foundation import NSLocale  # Slow to load, and a terminal has LANG.

        return str(next(iter(NSLocale.preferredLanguages()), ""))

else:

    def _desktop_language() -> str:
        return ""


def system_language(environment: Mapping[str, str]) -> str:
    """`zh_CN` or `en`."""
    names = (environment.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    wanted = next(filter(None, names), None) or _desktop_language()
    return "zh_CN" if wanted.lower().startswith("zh") else "en"
