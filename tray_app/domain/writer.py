"""A Hermes process that writes a journal, and which of its records have been taken in."""

from bisect import bisect_right
from typing import NamedTuple
from zlib import crc32


class Writer(NamedTuple):
    id: str
    last_at: float
    started_at: float | None = None
    pid: int | None = None
    machine: str | None = None
    bridge: str | None = None
    hermes: str | None = None
    stream_timing: bool | None = None
    """False if it was asked for and this Hermes lacks the methods."""


class NumberRuns:
    """A set of record numbers as `[first, last]` runs. A healthy writer has one run."""

    def __init__(self, runs: list[list[int]]) -> None:
        self.runs = runs

    def __contains__(self, number: int) -> bool:
        return any(first <= number <= last for first, last in self.runs)

    @property
    def missing(self) -> int:
        return self.runs[-1][1] - sum(b - a + 1 for a, b in self.runs) if self.runs else 0

    def take(self, number: int) -> bool:
        """Add a number. False if it was there already."""
        runs = self.runs
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
            return True
        place = bisect_right(runs, number, key=lambda run: run[0])
        if place and number <= runs[place - 1][1]:
            return False
        runs.insert(place, [number, number])
        for index in (place + 1, place):
            if 0 < index < len(runs) and runs[index - 1][1] + 1 == runs[index][0]:
                runs[index - 1][1] = runs.pop(index)[1]
        return True


def writer_checksum(writer_id: str) -> int:
    return crc32(writer_id.encode())
