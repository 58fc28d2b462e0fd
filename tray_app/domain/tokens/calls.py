"""Ledger entries as columns, with each prompt split into its parts."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]
FRESH, READ, WRITTEN, OUTPUT, REASONING = range(5)
"""The columns of `usage`, and the first four those of `rates`."""


class Calls(NamedTuple):
    """Every array has a row for each entry. A session's rows are in time order."""

    parts: tuple[str, ...]
    tokens: Array
    """A column for each part. A row sums to the billed prompt."""
    new: Array
    """Those that the call before did not have, where they were measured by growth."""
    usage: Array
    rates: Array
    """All zero where none is known."""
    purpose: Array
    job: Array
    change: Array
    """What kept the call before from being this one's prefix, if anything did."""
    session: Array
    route: Array
    at: Array
    day: Array
    flags: Array
    calls: Array
    cost_nano: Array
    step: Array
    tier_above_tokens: Array
    previous_tokens: Array
    pause_s: Array
    expected_tokens: Array
    """What the sizes alone suggest. Zero unless the whole request was seen."""

    @classmethod
    def joined(cls, tables: Sequence["Calls"]) -> "Calls":
        if len(tables) == 1:
            return tables[0]
        parts = tuple(dict.fromkeys(part for table in tables for part in table.parts))
        widened = [table._with_parts(parts)[1:] for table in tables]
        return cls._make((parts, *map(numpy.concatenate, zip(*widened, strict=True))))

    @property
    def rows(self) -> int:
        return len(self.at)

    @property
    def prompt_tokens(self) -> Array:
        return prompt_tokens(self.usage)

    @property
    def total_tokens(self) -> Array:
        total: Array = self.prompt_tokens + self.usage[:, OUTPUT]
        return total

    def flagged(self, flags: int) -> Array:
        return self.flags & flags > 0

    def columns(self, test: Callable[[str], bool]) -> Array:
        """Which of the parts pass a test."""
        return numpy.array([test(part) for part in self.parts], bool)

    def where(self, rows: Array) -> "Calls":
        """`rows` is a mask or a list of places. Each column stays in one piece, as sums want."""
        places = numpy.arange(self.rows)[rows]
        return Calls._make((self.parts, *(table.T.take(places, -1).T for table in self[1:])))

    def _with_parts(self, parts: tuple[str, ...]) -> "Calls":
        if parts == self.parts:
            return self
        tokens, new = numpy.zeros((2, len(parts), self.rows), numpy.int64).transpose(0, 2, 1)
        places = [parts.index(part) for part in self.parts]
        tokens[:, places], new[:, places] = self.tokens, self.new
        return self._replace(parts=parts, tokens=tokens, new=new)


def prompt_tokens(usage: Array) -> Array:
    total: Array = usage[:, FRESH] + usage[:, READ] + usage[:, WRITTEN]
    return total


def distinct(column: Array) -> list[Any]:
    """A column's values in order, as Python's own."""
    return sorted(set(column.tolist()))
