"""The ways in which the ledger is rolled up, and the report dimensions that read them."""

from typing import NamedTuple

from tray_app.ledger.sql import IN_HISTORY


class Facet(NamedTuple):
    id: int
    """Stored in the rollups: never reused."""
    column: str
    """Of entries or sessions."""


ROUTE = Facet(1, "route")
HOME = Facet(2, "home")
SOURCE = Facet(3, "source")
PROJECT = Facet(4, "project")
JOB = Facet(5, "job")
PURPOSE = Facet(6, "purpose")
SESSION = Facet(7, "head")
FACETS = (ROUTE, HOME, SOURCE, PROJECT, JOB, PURPOSE, SESSION)


class Dimension(NamedTuple):
    facet: Facet
    label: str = "key"
    """SQL that turns a rollup's `key` into the row's."""
    detail: str = "''"
    group: str = "key"


def _of(table: str, column: str, condition: str = "1") -> str:
    return f"coalesce((SELECT {column} FROM {table} WHERE id = key AND {condition}), '')"


DIMENSIONS = {
    "model": Dimension(ROUTE, _of("routes", "model"), _of("routes", "provider")),
    "provider": Dimension(ROUTE, _of("routes", "provider")),
    "day": Dimension(HOME, "date(day + 1721424.5)", group="day"),
    "session": Dimension(
        SESSION, _of("sessions", "session_id", IN_HISTORY), _of("sessions", "source", IN_HISTORY)
    ),
    "source": Dimension(SOURCE),
    "profile": Dimension(HOME, _of("homes", "profile")),
    "project": Dimension(PROJECT),
    "purpose": Dimension(PURPOSE),
    "job": Dimension(JOB),
    "host": Dimension(HOME, _of("homes", "coalesce(nullif(host, ''), 'local')")),
}
