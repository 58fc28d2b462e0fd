"""Data to standard output; messages and progress to standard error."""

import json
import sys
from collections.abc import Iterable
from unicodedata import east_asian_width

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.present.documents import Document
from tray_app.present.formats import one_line
from tray_app.present.table import Figure, Table
from tray_app.service.collector import backlog
from tray_app.service.workspace import Workspace


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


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


def confirm(question: str, given: bool) -> None:
    """`given` is the command's --yes."""
    if given:
        return
    if not sys.stdin.isatty():
        raise WrongInputError(_("This needs a confirmation; add --yes."))
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise KeyboardInterrupt


def catch_up(workspace: Workspace) -> None:
    """Bring the ledger up to date, and say so if it is not."""
    shown: list[backlog.Progress] = []

    def show(progress: backlog.Progress) -> None:
        text = _("Importing history: {share}").format(share=f"{progress.share:.0%}")
        if sys.stderr.isatty():
            print(f"\r{text} ({one_line(progress.profile)})", end="", file=sys.stderr, flush=True)
        elif not shown:
            tell(text)
        shown.append(progress)

    if not backlog.catch_up(workspace, show, remotes=True):
        tell(_("Another process is still importing; these figures are not complete yet."))
    if shown and sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr)
    for profile in backlog.stale_profiles(workspace):
        tell(_("The latest figures of {names} cannot be read just now.").format(names=profile))


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space
