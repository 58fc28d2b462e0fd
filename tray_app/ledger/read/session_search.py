"""A searched and sorted page of session history, with each session's totals."""

import json
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from tray_app.domain import name_filter
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.domain.totals import Totals
from tray_app.domain.tps import TPS_SQL
from tray_app.domain.usage import MAIN
from tray_app.domain.zone import Zone
from tray_app.ledger.facets import (
    DIMENSIONS,
    JOB,
    PROJECT,
    PURPOSE,
    ROUTE,
    SESSION,
    SOURCE,
    Dimension,
)
from tray_app.ledger.meta import zone_of
from tray_app.ledger.read.session_list import sessions_at
from tray_app.ledger.read.session_timings import Timings, timings
from tray_app.ledger.rows import (
    SELECT_SUMS,
    totals_by_key,
)
from tray_app.ledger.sql import IN_CONVERSATION, IN_HISTORY, PROMPT_TOKENS, TOKENS, among

_TIMED = f"(flags & {Flag.TIMED} > 0)"
MEASURE_SORTS = {
    "cost": "sum(cost_nano)",
    "calls": "sum(calls)",
    "tokens": f"sum({TOKENS})",
    "cache_hit": f"1.0 * sum(cache_read_tokens) / sum({PROMPT_TOKENS})",
    "tps": TPS_SQL.format(
        output_tokens=f"sum(output_tokens * {_TIMED})", duration_ms=f"sum(duration_ms * {_TIMED})"
    ),
}
SORTS = {"time": "last_at", "source": "source", "project": "project", **MEASURE_SORTS}
_USED = "+s.id IN (SELECT head FROM session_routes WHERE {})"
MOST_WORDS, LONGER_THAN_ANY_ID = 20, 1000
Labels = dict[str, dict[object, str]]
TitleSearch = Callable[[str], Collection[int]]
"""Gives the keys of the conversations whose title holds a text."""


class SessionQuery(NamedTuple):
    days: DayRange = DayRange()
    search: str = ""
    """Every word must be found in the project, a model, the source, the job or the id.

    A project goes by its name, or by whole folders of its path.
    """
    only: tuple[str, str] | None = None
    """A report dimension, and the key of one of its rows. Only that row's calls are counted."""
    sort: str = "time"
    descending: bool = True
    limit: int = 100
    wants_timings: bool = True
    """They take a pass over each listed session's calls."""
    searches_titles: bool = False
    """Only for a person's own search: which rows match gives a title away."""


class ListedSession(NamedTuple):
    session: Session
    model: str
    provider: str
    totals: Totals
    timings: Timings


def page(
    db: sqlite3.Connection, query: SessionQuery, job_names: Mapping[str, str], titled: TitleSearch
) -> list[ListedSession]:
    parameters: dict[str, object] = {**query.days._asdict(), **query._asdict()}
    filters = ["s.head = s.id", IN_HISTORY, *_filters(query, zone_of(db), parameters)]
    if query.search:
        filters += _word_filters(query.search, _labels(db, job_names), titled, parameters)
    conditions = " AND ".join(filters)
    in_range = _sums_in_range(query.only)
    direction = "DESC" if query.descending else "ASC"
    if query.sort in MEASURE_SORTS:
        ranked = f"SELECT key, {SORTS[query.sort]} rank {in_range} GROUP BY key"
        select = (
            f"SELECT s.id FROM ({ranked} ORDER BY rank {direction} NULLS LAST LIMIT :depth) r"
            f" CROSS JOIN sessions s ON s.id = r.key WHERE {conditions}"
        )
    else:
        # Entries have no index by conversation, so they are gone through once, if at all.
        if not _calls_of(query.only) or query.days == DayRange():
            has_calls = f"EXISTS (SELECT 1 {_sums_in_range(None)} AND key = +s.id)"
        else:
            has_calls = f"+s.id IN (SELECT key {in_range})"
        select = (
            f"SELECT s.id FROM sessions s WHERE {conditions} AND {has_calls}"
            f" ORDER BY {SORTS[query.sort]} {direction}"
        )
    # Ranking a few sessions is far quicker than ranking all, and is enough unless many drop out.
    is_plain = query.sort in MEASURE_SORTS and not (query.search or query.only) and query.limit > 0
    for depth in (2 * query.limit, -1) if is_plain else (-1,):
        keys = [
            key for (key,) in db.execute(f"{select} LIMIT :limit", parameters | {"depth": depth})
        ]
        if len(keys) == query.limit:
            break
    return listed(
        db, sessions_at(db, keys), query.days, query.only, wants_timings=query.wants_timings
    )


def listed(
    db: sqlite3.Connection,
    sessions: Sequence[Session],
    days: DayRange,
    only: tuple[str, str] | None = None,
    *,
    wants_timings: bool = True,
) -> list[ListedSession]:
    keys = [session.key for session in sessions]
    chosen = f"key {among(':keys')}"
    if _calls_of(only):  # Entries are indexed by session, and not by conversation.
        chosen = f"session IN (SELECT id FROM sessions WHERE head {among(':keys')})"
    values = {"keys": json.dumps(keys), "only": only and only[1], **days._asdict()}
    rows = db.execute(
        f"{SELECT_SUMS}, key {_sums_in_range(only)} AND {chosen} GROUP BY key, flags", values
    )
    totals = totals_by_key(rows)
    counted = f"+day BETWEEN :first AND :last AND {_calls_of(only) or 'TRUE'}"
    timed = timings(db, sessions, counted, values) if wants_timings else {}
    found = []
    for session in sessions:
        model, provider = _model_and_provider(db, session.key, only)
        found.append(
            ListedSession(
                session=session,
                model=model,
                provider=provider,
                totals=totals.get(session.key, Totals()),
                timings=timed.get(session.key, Timings()),
            )
        )
    return found


def _model_and_provider(
    db: sqlite3.Connection, key: int, only: tuple[str, str] | None
) -> tuple[str, str]:
    calls = _calls_of(only)
    among_calls = f"session IN {IN_CONVERSATION} AND {calls}" if calls else "session = :head"
    query = (
        f"SELECT model, provider FROM entries JOIN routes ON routes.id = route WHERE {among_calls}"
    )
    values = {"head": key, "only": only and only[1]}
    main = db.execute(f"{query} AND purpose = '{MAIN}' ORDER BY at DESC LIMIT 1", values)
    row = main.fetchone() or db.execute(f"{query} LIMIT 1", values).fetchone()
    return row or ("", "")


def _sums_in_range(only: tuple[str, str] | None) -> str:
    """The FROM and WHERE of rows to sum, with their conversation as `key`."""
    if calls := _calls_of(only):
        rows = "SELECT head key, e.* FROM entries e JOIN sessions ON sessions.id = e.session"
        return f"FROM ({rows}) WHERE {calls} AND day BETWEEN :first AND :last"
    return f"FROM rollups WHERE facet = {SESSION.id} AND day BETWEEN :first AND :last"


def _calls_of(only: tuple[str, str] | None) -> str | None:
    """The test for a report row that holds single calls. The others hold whole sessions."""
    dimension = DIMENSIONS[only[0]] if only else None
    if dimension and dimension.facet == ROUTE:
        return f"route IN (SELECT id FROM routes o WHERE {_is_labelled(dimension, 'o.id')})"
    if dimension and dimension.facet == PURPOSE:
        return "route IN (SELECT id FROM routes) AND purpose = :only"
    return None


def _is_labelled(dimension: Dimension, column: str) -> str:
    return f"(SELECT {dimension.label} FROM (SELECT {column} key)) = :only"


def _filters(query: SessionQuery, zone: Zone, parameters: dict[str, object]) -> Iterator[str]:
    if query.days.first > DayRange().first + 2:
        parameters["since"] = zone.start_of(query.days.first) - 86_400
        yield "last_at >= :since"
    if query.only:
        dimension, parameters["only"] = DIMENSIONS[query.only[0]], query.only[1]
        if calls := _calls_of(query.only):
            yield _USED.format(calls)
        else:
            yield _is_labelled(dimension, f"s.{dimension.facet.column}")


def _word_filters(
    search: str, labels: Labels, titled: TitleSearch, parameters: dict[str, object]
) -> Iterator[str]:
    # A project's name or path may hold spaces.
    names_a_project = bool(_projects_meant(search.strip(), labels))
    words = [search.strip()] if names_a_project else search.split()
    if len(words) > MOST_WORDS:
        raise WrongInputError(_("A search takes at most {n} words.").format(n=MOST_WORDS))
    for number, word in enumerate(words):
        if projects := _projects_meant(word, labels):
            # A part of an id or of a longer name would bring in other people's sessions.
            pattern = "{}"
            found = {column: name_filter.named(word, names) for column, names in labels.items()}
            found[PROJECT.column] = projects
        else:
            pattern = "%{}%"
            shown = labels | {PROJECT.column: _project_names(labels)}
            found = {column: name_filter.containing(word, names) for column, names in shown.items()}
        escaped = re.sub(r"([%_\\])", r"\\\1", word[:LONGER_THAN_ANY_ID])
        parameters[f"word{number}"] = pattern.format(escaped)
        ways = [f"session_id LIKE :word{number} ESCAPE '\\'"]
        if not names_a_project and (heads := titled(word)):
            parameters[f"titled{number}"] = json.dumps(sorted(heads))
            ways.append(f"+s.id {among(f':titled{number}')}")
        for column, keys in found.items():
            if keys:
                parameters[f"{column}{number}"] = json.dumps(keys)
                test = f"{column} {among(f':{column}{number}')}"
                ways.append(_USED.format(test) if column == "route" else test)
        yield f"({' OR '.join(ways)})"


def _projects_meant(text: str, labels: Labels) -> list[object]:
    """Those that the text names in full."""
    if name_filter.is_path(text):
        return name_filter.in_folder(text, labels[PROJECT.column])
    return name_filter.named(text, _project_names(labels)) if text else []


def _project_names(labels: Labels) -> dict[object, str]:
    return {key: name_filter.folder_name(path) for key, path in labels[PROJECT.column].items()}


def _labels(db: sqlite3.Connection, job_names: Mapping[str, str]) -> Labels:
    """The text to search for each value of a column. SQLite knows no letter case beyond ASCII."""
    labels = {"route": dict(db.execute("SELECT id, model FROM routes").fetchall())}
    for facet in (PROJECT, SOURCE, JOB):
        keys = db.execute(f"SELECT DISTINCT key FROM rollups WHERE facet = {facet.id}")
        names = job_names if facet == JOB else {}
        labels[facet.column] = {
            key: f"{key} {names[key]}" if key in names else key for (key,) in keys
        }
    return labels
