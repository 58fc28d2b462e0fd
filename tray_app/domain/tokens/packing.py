"""A day's calls as bytes, so that attribution is done once."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from math import ceil
from typing import NamedTuple

import msgspec
import numpy

from tray_app.domain.entry import Entry
from tray_app.domain.prices import Quote, Rates
from tray_app.domain.tokens.attribution import Split
from tray_app.domain.tokens.calls import Array, Calls
from tray_app.domain.usage import Usage

LAYOUT = 1
_NO_RATES = (0, 0, 0, 0)
# After the parts come the columns of usage, of rates and of text, then one for each other field.
_GROUPS = (len(Usage._fields), len(Rates._fields), 3)
_COLUMNS = sum(_GROUPS) + len(Calls._fields[Calls._fields.index("session") :])


class SplitCall(NamedTuple):
    entry: Entry
    quote: Quote
    job: str
    split: Split


class _Packed(msgspec.Struct):
    parts: tuple[str, ...]
    words: list[str]
    rows: int
    columns: bytes
    widths: bytes
    """The bytes that each column's numbers take."""


_decode = msgspec.msgpack.Decoder(_Packed).decode


def packed(calls: Sequence[SplitCall]) -> bytes:
    words: dict[str, int] = {}
    rows = [
        (
            *entry.usage,
            *(quote.rates or _NO_RATES),
            words.setdefault(entry.purpose, len(words)),
            words.setdefault(job, len(words)),
            words.setdefault(split.change, len(words)),
            *(entry.session, entry.route, int(entry.at), entry.day, entry.flags, entry.calls),
            *(entry.cost.cost_nano, entry.request.step or 0, quote.tier_above_tokens),
            *(split.previous_tokens, ceil(split.pause_s), split.expected_tokens),
        )
        for entry, quote, job, split in calls
    ]
    parts = tuple(dict.fromkeys(chain.from_iterable(call.split.tokens for call in calls)))
    columns = [
        column.astype(_narrowest(column))
        for column in chain(
            _by_part(parts, [call.split.tokens for call in calls]),
            _by_part(parts, [call.split.new for call in calls]),
            numpy.array(rows, numpy.int64).reshape(len(rows), _COLUMNS).T,
        )
    ]
    data = zlib.compress(b"".join(column.tobytes() for column in columns), 1)
    widths = bytes(column.itemsize for column in columns)
    return msgspec.msgpack.encode(_Packed(parts, list(words), len(rows), data, widths))


def unpacked(data: bytes) -> Calls:
    its = _decode(data)
    raw, start = zlib.decompress(its.columns), 0
    columns = numpy.empty((len(its.widths), its.rows), numpy.int64)
    for place, width in enumerate(its.widths):
        columns[place] = numpy.frombuffer(raw, f"<i{width}", its.rows, start)
        start += width * its.rows
    ends = numpy.cumsum([len(its.parts), len(its.parts), *_GROUPS])
    *tables, codes, numbers = numpy.split(columns, ends)
    texts = numpy.array(its.words, str)[codes]
    return Calls._make((its.parts, *(table.T for table in tables), *texts, *numbers))


def _by_part(parts: Sequence[str], rows: Sequence[Mapping[str, int]]) -> Iterable[Array]:
    place_of = {part: place for place, part in enumerate(parts)}
    table = numpy.zeros((len(parts), len(rows)), numpy.int64)
    places = numpy.fromiter(map(place_of.__getitem__, chain.from_iterable(rows)), int)
    counts = numpy.fromiter(chain.from_iterable(row.values() for row in rows), numpy.int64)
    table[places, numpy.repeat(range(len(rows)), list(map(len, rows))).astype(int)] = counts
    return table


def _narrowest(column: Array) -> str:
    bits = int(abs(column).max(initial=0)).bit_length()
    return f"<i{next(width for width in (1, 2, 4, 8) if bits < 8 * width)}"
