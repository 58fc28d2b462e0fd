"""Tables, figures, JSON and CSV on standard output."""

import json
import sys
from collections.abc import Iterable
from unicodedata import east_asian_width

from tray_app.present.documents import Document
from tray_app.present.table import Figure, Table


def print_json(document: Document) -> None:
    print(json.dumps(document, allow_nan=False), flush=True)


def print_csv(text: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def print_table(table: Table) -> None:
    """Laid out here: importing a table library takes longer than a whole report."""
    if not table.rows:
        print(table.empty)
        return
    rows = [*table.rows, *filter(None, [table.total])]
    lines = [[column.title for column in table.columns]]
    lines += [[f"{cell.text} {cell.note}".rstrip() for cell in row.cells] for row in rows]
    widths = [max(map(_width, cells)) for cells in zip(*lines, strict=True)]
    lines.insert(1, ["─" * w * bool(c.title) for w, c in zip(widths, table.columns, strict=True)])
    if table.total:
        lines.insert(-1, lines[1])
    for line in lines:
        cells = zip(line, widths, table.columns, strict=True)
        print("  ".join(_padded(t, width, c.is_numeric) for t, width, c in cells).rstrip())
    for note in table.notes:
        print(note)


def print_figures(figures: Iterable[Figure]) -> None:
    listed = list(figures)
    width = max(_width(figure.label) for figure in listed)
    for figure in listed:
        print(f"{_padded(figure.label, width, False)}  {figure.text}  {figure.note}".rstrip())


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space
