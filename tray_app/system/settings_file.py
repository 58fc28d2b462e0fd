"""settings.toml. A bad value is reported and passed over, and the user's text is never lost."""

import threading
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from tray_app.domain.errors import TrayError, WrongInputError
from tray_app.domain.i18n import _
from tray_app.system.files import save_atomically
from tray_app.system.setting_kinds import Setting
from tray_app.system.settings import ALL

T = TypeVar("T")
MAX_FILE_BYTES = 2**20
_saving = threading.Lock()


class Settings:
    def __init__(self, values: Mapping[str, object], problems: tuple[str, ...] = ()) -> None:
        self._values = values
        self.problems = problems

    def __getitem__(self, setting: Setting[T]) -> T:
        return cast(T, self._values.get(setting.key, setting.default))


def setting_named(key: str) -> Setting[Any]:
    for setting in ALL:
        if setting.key == key.strip().lower():
            return setting
    raise WrongInputError(_("There is no setting {key}; “config list” shows them.").format(key=key))


def load_settings(path: Path, last_good: Settings) -> Settings:
    """What cannot be read keeps its value from `last_good`."""
    if not path.exists():
        return Settings({})

    kept = {setting.key: last_good[setting] for setting in ALL}
    try:
        document = tomllib.loads(_text(path))
    except (OSError, ValueError, RecursionError) as error:
        return Settings(kept, (_unreadable(path, error),))
    values, problems = {}, []
    for key, value in _flattened(document):
        try:
            setting = setting_named(key)
            values[setting.key] = kept[setting.key]
            values[setting.key] = setting.checked(value)
        except WrongInputError as error:
            problems.append(f"{path.name}: {error}")
    return Settings(values, tuple(problems))


def save_settings(path: Path, changes: Mapping[str, object]) -> None:
    """All of the changes or none. Comments, order and other values stay as they are."""
    import tomlkit  # Slow to load, and only a change needs it.

    checked = {(s := setting_named(key)).key: s.checked(value) for key, value in changes.items()}
    with _saving:
        try:
            document = tomlkit.parse(_text(path) if path.exists() else "")
            for key, value in checked.items():
                group, name = key.split(".")
                table = document.setdefault(_as_spelled(group, document), tomlkit.table())
                table[_as_spelled(name, table)] = list(value) if isinstance(value, tuple) else value
        except (ValueError, TypeError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise TrayError(_unreadable(path, error)) from None
        save_atomically(path, tomlkit.dumps(document).encode())


def _text(path: Path) -> str:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(_("larger than 1 MiB"))
    return path.read_text("utf-8-sig")


def _as_spelled(name: str, table: Mapping[str, object]) -> str:
    return next((key for key in table if key.lower() == name), name)


def _flattened(document: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for group, table in document.items():
        if isinstance(table, dict):
            yield from ((f"{group}.{name}", value) for name, value in table.items())
        else:
            yield group, table


def _unreadable(path: Path, error: Exception) -> str:
    cause = _("it is not saved as UTF-8") if isinstance(error, UnicodeError) else error
    return _("{path} cannot be read ({cause}).").format(path=path, cause=cause)
