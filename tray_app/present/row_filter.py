"""The Ledger's filter, which goes by what a row shows."""

from collections.abc import Mapping, Sequence

from tray_app.domain import name_filter
from tray_app.ledger.read.reports import Label
from tray_app.ledger.read.session_search import TitleSearch
from tray_app.present import wording
from tray_app.service.features.reports import RowFilter


def row_filter(by: str, typed: str) -> RowFilter | None:
    """A whole name means that row alone. Anything else is looked for in names and their notes."""
    text = typed.strip()

    def choose(
        labels: Sequence[Label], job_names: Mapping[str, str], titled: TitleSearch
    ) -> list[Label]:
        keys = {label: label.key for label in labels}
        if by == "project" and name_filter.is_path(text):
            return name_filter.in_folder(text, keys)
        names = {label: wording.key_name(by, label.key, job_names) for label in labels}
        if whole := name_filter.named(text, names) or name_filter.named(text, keys):
            return whole
        shown = {
            label: f"{name} {wording.key_note(by, label.detail)}" for label, name in names.items()
        }
        found = name_filter.containing(text, shown)
        if by == "session" and (keys_by_title := titled(text)):
            # A cleared session has no key, and gives no title away.
            by_title = [one for one in labels if one.key and one.stored_key in keys_by_title]
            return list(dict.fromkeys(found + by_title))
        return found

    return choose if text else None
