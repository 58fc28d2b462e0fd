"""Documents as text to save."""

import csv
import io
import json

from tray_app.domain.days import DayRange, iso
from tray_app.present.documents import Document

# A spreadsheet runs a cell that begins with one of these, also after white space.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_json(document: Document) -> str:
    return json.dumps(document, allow_nan=False) + "\n"


def as_csv(whole: Document, rows: list[Document], columns_if_empty: list[str]) -> str:
    """The document's range comes last in each row, so that the other columns keep their places."""
    dates = {name: whole[name] for name in ("since", "until")}
    columns = list(rows[0]) if rows else columns_if_empty
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\r\n")
    writer.writerow([*columns, *dates])
    for row in rows:
        writer.writerow([*(_cell(row.get(column)) for column in columns), *dates.values()])
    return out.getvalue()


def report_csv(report: Document) -> str:
    """Without a total row, so that a column's sum is the total."""
    return as_csv(report, report["rows"], ["key", "label", *report["total"]])


def for_excel(csv_text: str) -> bytes:
    """Without the byte-order mark, Excel reads the file in the local code page."""
    return csv_text.encode("utf-8-sig")


def dated_name(subject: str, days: DayRange, today: int) -> str:
    """For a file, without its ending."""
    all_time = DayRange()
    first = "start" if days.first == all_time.first else iso(days.first)
    last = iso(max(today, days.first) if days.last == all_time.last else days.last)
    return f"hermes-{subject}-{first}" + ("" if first == last else f"-to-{last}")


def _cell(value: object) -> object:
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
        return f"'{value}" if is_formula else value
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else value
