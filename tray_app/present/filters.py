"""Filters in words: their chips, and the values that a search offers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain import name_filter
from tray_app.present import wording
from tray_app.present.formats import one_line
from tray_app.service.features.filters import Choices

NAMED_VALUES = 3


class Offer(NamedTuple):
    key: str
    text: str


def value_names(by: str, values: Sequence[str], job_names: Mapping[str, str]) -> str:
    """A session goes by its id, since a title would stay on screen once titles are hidden."""
    names = ", ".join(wording.key_name(by, value, job_names) for value in values[:NAMED_VALUES])
    others = f" +{len(values) - NAMED_VALUES}" if len(values) > NAMED_VALUES else ""
    return names + others


def offers(choices: Choices, typed: str) -> list[Offer]:
    by, details = choices.by, choices.details
    names = {key: wording.key_name(by, key, choices.job_names) for key in details}
    notes = {key: wording.key_note(by, detail) for key, detail in details.items()}
    keys = _matching(choices, typed.strip(), names, notes) if typed.strip() else list(details)
    if by == "project":  # A path tells namesakes apart. Only whole folders of it are searched.
        notes = {key: one_line(key) for key in keys}
    return [
        Offer(key, " · ".join(filter(None, (choices.titles.get(key), names[key], notes[key]))))
        for key in keys
        if key in choices.offered
    ]


def _matching(
    choices: Choices, text: str, names: Mapping[str, str], notes: Mapping[str, str]
) -> list[str]:
    """A whole name means that value alone. Anything else is looked for in names and notes."""
    keys = {key: key for key in names}
    if choices.by == "project" and name_filter.is_path(text):
        return name_filter.in_folder(text, keys)
    if whole := name_filter.named(text, names) or name_filter.named(text, keys):
        return whole
    found = name_filter.containing(text, {key: f"{names[key]} {notes[key]}" for key in names})
    return list(dict.fromkeys([*found, *choices.found_by_title]))
