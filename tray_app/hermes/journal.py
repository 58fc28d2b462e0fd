"""Reads a journal file on from a cursor."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from tray_app.hermes.records import FORMAT, AnyRecord

MAX_LINE_BYTES = 2**20
READ_BYTES = 2 * MAX_LINE_BYTES

_decoder: msgspec.json.Decoder[AnyRecord] = msgspec.json.Decoder(AnyRecord)


class _Version(msgspec.Struct):
    v: int


class Reading(NamedTuple):
    records: list[AnyRecord]
    position: int
    """After the last line that was dealt with. A line still being written lies beyond it."""
    size: int
    """How far the file was read."""
    rejected: int
    too_new: bool
    """Reading stopped at a record from a newer bridge, which a later release will take in."""


def read_on(path: Path, position: int) -> Reading:
    with path.open("rb") as file:
        file.seek(position)
        data = file.read(READ_BYTES)
        if len(data) == READ_BYTES and b"\n" not in data:
            while (rest := file.readline(READ_BYTES)) and not rest.endswith(b"\n"):
                pass
            return Reading([], file.tell(), file.tell(), 1, False)
    size = position + len(data)
    records, rejected = [], 0
    for line in data.split(b"\n")[:-1]:
        try:
            if len(line) > MAX_LINE_BYTES:
                raise ValueError("line too long")
            records.append(_decoder.decode(line))
        except (ValueError, RecursionError):
            if _is_newer(line):
                return Reading(records, position, size, rejected, True)
            rejected += bool(line.strip())
        position += len(line) + 1
    return Reading(records, position, size, rejected, False)


def _is_newer(line: bytes) -> bool:
    try:
        return FORMAT < msgspec.json.decode(line, type=_Version).v < 1000
    except (ValueError, RecursionError):
        return False
