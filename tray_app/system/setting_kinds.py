"""The kinds of setting: what each accepts, and how it says so."""

import json
import re
from collections.abc import Mapping
from typing import Generic, TypeVar

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import N_, _

T = TypeVar("T")


def truth_of(value: object) -> bool | None:
    words = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
    return words.get(str(value).strip().lower())


class Setting(Generic[T]):
    def __init__(self, key: str, default: T, title: str, description: str) -> None:
        self.key = key
        self.default = default
        self.title = title
        self.description = description

    @property
    def allowed(self) -> str:
        raise NotImplementedError

    def accept(self, value: object) -> T | None:
        """The value, from TOML, JSON or typed text, in its proper type. None if it is not one."""
        raise NotImplementedError

    def checked(self, value: object) -> T:
        accepted = self.accept(value)
        if accepted is None:
            shown = json.dumps(value, default=str, ensure_ascii=False)[:60]
            message = _("{key} cannot be {value}; it must be {allowed}.")
            raise WrongInputError(message.format(key=self.key, value=shown, allowed=self.allowed))
        return accepted


class Switch(Setting[bool]):
    @property
    def allowed(self) -> str:
        return _("true or false")

    def accept(self, value: object) -> bool | None:
        return truth_of(value)


class Choice(Setting[str]):
    def __init__(
        self, key: str, default: str, title: str, description: str, labels: Mapping[str, str]
    ) -> None:
        super().__init__(key, default, title, description)
        self.labels = labels

    @property
    def allowed(self) -> str:
        return _("one of {choices}").format(choices=", ".join(self.labels))

    def accept(self, value: object) -> str | None:
        return next((c for c in self.labels if c.lower() == str(value).strip().lower()), None)


class Bounded(Setting[T]):
    def __init__(
        self, key: str, default: T, title: str, description: str, bounds: tuple[int, int]
    ) -> None:
        super().__init__(key, default, title, description)
        self.least, self.most = bounds

    def within_bounds(self, value: object) -> float | None:
        try:
            number = float(str(value))
        except ValueError:
            return None
        return number if self.least <= number <= self.most else None


class Number(Bounded[float]):
    @property
    def allowed(self) -> str:
        return _("a number from {least} to {most}").format(least=self.least, most=self.most)

    def accept(self, value: object) -> float | None:
        return self.within_bounds(value)


class Whole(Bounded[int]):
    @property
    def allowed(self) -> str:
        return _("a whole number from {least} to {most}").format(least=self.least, most=self.most)

    def accept(self, value: object) -> int | None:
        number = self.within_bounds(value)
        return int(number) if number is not None and number.is_integer() else None


class Text(Setting[str]):
    def __init__(
        self,
        key: str,
        default: str,
        title: str,
        description: str,
        pattern: str = ".{0,4096}",
        form: str = N_("one line of text"),
    ) -> None:
        super().__init__(key, default, title, description)
        self._pattern = pattern
        self._form = form

    @property
    def allowed(self) -> str:
        return _(self._form)

    def accept(self, value: object) -> str | None:
        fits = isinstance(value, str) and value.isprintable()
        return (
            str(value).strip() if fits and re.fullmatch(self._pattern, str(value).strip()) else None
        )


class TextList(Setting[tuple[str, ...]]):
    @property
    def allowed(self) -> str:
        return _('a list of texts, such as ["a", "b"]')

    def accept(self, value: object) -> tuple[str, ...] | None:
        if isinstance(value, str):
            try:
                value = json.loads(value) if value.lstrip().startswith("[") else [value]
            except ValueError:
                return None
        if not isinstance(value, list | tuple):
            return None
        fits = all(isinstance(item, str) and item.isprintable() for item in value)
        return tuple(filter(None, value)) if fits else None
