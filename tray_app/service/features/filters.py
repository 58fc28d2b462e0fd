"""Filters as people give them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from tray_app.domain import name_filter
from tray_app.domain.days import DayRange
from tray_app.domain.scope import Scope, parse_only
from tray_app.ledger.read import reports
from tray_app.ledger.read.scoped import stored_keys
from tray_app.service.features.titles import titled_with, titles_by_id
from tray_app.service.workspace import Workspace


class Choices(NamedTuple):
    """The values that a dimension can be filtered to."""

    by: str
    details: Mapping[str, str]
    """By value, in the order to offer them in."""
    offered: Collection[str]
    """Those with calls under the other filters, and those in force."""
    job_names: Mapping[str, str]
    titles: Mapping[str, str]
    found_by_title: Sequence[str]


def choices(workspace: Workspace, by: str, scope: Scope, typed: str, most_titles: int) -> Choices:
    db, others = workspace.ledger.db, {key: scope.only[key] for key in scope.only if key != by}
    labels = reports.labels(db, by, scope.days, stored_keys(db, others))
    offered = {label.key for label in labels}.union(scope.only.get(by, ()))
    if by in ("session", "day"):
        labels.reverse()
    else:
        # A project's name means that project also in a month without it, and never a longer name.
        labels = reports.labels(db, by, DayRange())
        labels.sort(key=lambda label: (not label.key, label.key.casefold()))
    details: dict[str, dict[str, None]] = {}
    for label in labels:
        details.setdefault(label.key, {})[label.detail] = None
    details |= {key: {} for key in offered if key not in details}
    titles: Mapping[str, str] = {}
    found_by_title = []
    if by == "session":
        titled = titled_with(workspace, typed.strip()) if typed.strip() else ()
        # A cleared session has no key, and gives no title away.
        found_by_title = [label.key for label in labels if label.key and label.stored_key in titled]
        titles = titles_by_id(workspace, [*found_by_title, *details][:most_titles])
    return Choices(
        by=by,
        details={key: ", ".join(filter(None, texts)) for key, texts in details.items()},
        offered=offered,
        job_names=workspace.job_names() if by == "job" else {},
        titles=titles,
        found_by_title=found_by_title,
    )


def typed_scope(workspace: Workspace, days: DayRange, pairs: Iterable[str]) -> Scope:
    """A cron job may go by its name, which only Hermes' files know."""
    scope = Scope(days=days, only=parse_only(pairs))
    if "job" not in scope.only:
        return scope
    names = workspace.job_names()
    ids = (job for text in scope.only["job"] for job in name_filter.named(text, names) or [text])
    return scope.narrowed("job", *dict.fromkeys(ids))
