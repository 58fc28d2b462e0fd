"""Records to and from rows. A record's definition alone decides its columns and their order."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

from tray_app.domain.entry import Entry
from tray_app.domain.totals import Sums, Totals

Record = TypeVar("Record", bound=NamedTuple)
Row = Sequence[Any]
ROWS_A_STEP = 32


class RowFormat(Generic[Record]):
    """A field is the column of its name. A part, itself a record, has one for each field."""

    def __init__(self, record: type[Record]) -> None:
        self._record = record
        self._readers: list[Callable[[Row], Any]] = []
        self.columns: list[str] = []
        self._defaults = dict(record._field_defaults)
        paths = []
        for name, kind in get_type_hints(record).items():
            inner, start = getattr(kind, "_fields", None), len(self.columns)
            self.columns += inner or [name]
            self._defaults |= getattr(kind, "_field_defaults", {})
            paths += [f"{name}.{field}" for field in inner] if inner else [name]
            self._readers.append(_part_reader(kind, start) if inner else itemgetter(start))
        self.sql = ", ".join(self.columns)
        self.row_of: Callable[[Record], tuple[Any, ...]] = attrgetter(*paths)

    def read(self, row: Row) -> Record:
        """From a row that begins with these columns. Any further ones are left alone."""
        return tuple.__new__(self._record, [read(row) for read in self._readers])

    def by_column(self, record: Record) -> dict[str, Any]:
        """Without the columns that are at their defaults."""
        pairs = zip(self.columns, self.row_of(record), strict=True)
        return {c: value for c, value in pairs if (c, value) not in self._defaults.items()}

    def read_by_column(self, values: Mapping[str, Any]) -> Record:
        """A column that is not given takes its default, and one that is not known is left out."""
        given = {**self._defaults, **values}
        return self.read([given[column] for column in self.columns])

    def read_all(self, rows: Iterable[Row]) -> list[Record]:
        return list(map(self.read, rows))

    def read_with_key(self, rows: Iterable[Row]) -> Iterator[tuple[Any, Record]]:
        """From rows with one more column after these."""
        return ((row[len(self.columns)], self.read(row)) for row in rows)

    def insert(
        self, db: sqlite3.Connection, into: str, records: Iterable[Record], verb: str = "INSERT"
    ) -> None:
        insert_rows(
            db, f"{verb} INTO {into} ({self.sql}) VALUES {{}}", [*map(self.row_of, records)]
        )


def _part_reader(part: Any, start: int) -> Callable[[Row], Any]:
    place = slice(start, start + len(part._fields))
    return lambda row: tuple.__new__(part, row[place])


def fetch(
    db: sqlite3.Connection, record: type[Record], query: str, parameters: Any = ()
) -> list[Record]:
    """A flat record for each row. The query must name its columns as the record does."""
    rows = db.execute(query, parameters)
    names = tuple(name for name, *_rest in rows.description)
    assert names == record._fields, f"{record.__name__} cannot be read from {names}"
    return [tuple.__new__(record, row) for row in rows]


def columns_of(record: type[NamedTuple], table: str = "") -> str:
    return ", ".join(f"{table}.{name}" if table else name for name in record._fields)


def insert_rows(db: sqlite3.Connection, statement: str, rows: Sequence[Row]) -> None:
    """`statement` has `{}` after VALUES. Many rows to a step take far less time than one each."""
    for start in range(0, len(rows), ROWS_A_STEP):
        step = rows[start : start + ROWS_A_STEP]
        places = f"({', '.join('?' * len(step[0]))})"
        if len(step) == ROWS_A_STEP:
            db.execute(statement.format(", ".join([places] * len(step))), [*chain(*step)])
        else:
            db.executemany(statement.format(places), step)


ENTRIES = RowFormat(Entry)
SUMS = RowFormat(Sums)
MEASURES = [column for column in SUMS.columns if column != "flags"]
SUMMED_MEASURES = ", ".join(f"coalesce(sum({measure}), 0)" for measure in MEASURES)
SELECT_SUMS = f"SELECT flags, {SUMMED_MEASURES}"
"""For `SUMS.read`, in a query that groups by flags."""


def totals_of(rows: Iterable[Row]) -> Totals:
    return Totals.of(map(SUMS.read, rows))


def totals_by_key(rows: Iterable[Row]) -> dict[Any, Totals]:
    """From rows of `SELECT_SUMS` and a key."""
    by_key: dict[Any, list[Sums]] = {}
    for key, sums in SUMS.read_with_key(rows):
        by_key.setdefault(key, []).append(sums)
    return {key: Totals.of(parts) for key, parts in by_key.items()}
