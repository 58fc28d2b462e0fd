"""Reads the user's prices from CSV as spreadsheets save it."""

import csv
import io
import re
from pathlib import Path
from typing import NamedTuple

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.price import RouteRule
from tray_app.service.rates.own_prices import checked_rule

MAX_FILE_BYTES = 10 * 2**20
HEADER_WITHIN_ROWS = 50
_RATES = RouteRule._fields[4:]
_SYNONYMS = {
    **{name.replace("_", ""): name for name in (*RouteRule._fields, "currency")},
    "prompt": "input",
    "completion": "output",
    "cachedinput": "cache_read",
    "cached": "cache_read",
    "aliasof": "alias",
    "sameas": "alias",
    "host": "provider",
}
_FILLER = {"price", "rate", "cost", "usd", "per", "million", "m", "mtok", "1m", "tokens", "token"}
_FILLER |= {"id", "name"}
_SUMMARY_ROW = re.compile(r"(grand |sub)?totals?:?|sum|average|合计|总计", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"[€£¥₹]|\b(eur|gbp|cny|rmb|jpy|1?k|1,?000|thousand)\b|(per|/) ?token\b")
_NUMBER = re.compile(r"(?:us)?\$?\s*(\d*[.,]?\d+(?:e[-+]?\d+)?)\s*(?:\$|usd)?", re.ASCII)
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Sheet(NamedTuple):
    rules: list[RouteRule]
    ignored_columns: list[str]


def read_sheet(path: Path) -> Sheet:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise WrongInputError(_("{name} is larger than 10 MiB.").format(name=path.name))
    try:
        return parse_sheet(data.decode("utf-8-sig"))
    except UnicodeError:
        message = _("{name} is not UTF-8; save it as “CSV UTF-8”.")
        raise WrongInputError(message.format(name=path.name)) from None
    except WrongInputError as error:
        raise WrongInputError(f"{path.name}: {error}") from None


def parse_sheet(text: str) -> Sheet:
    header, rows = _table(text)
    columns = list(map(_column, header))
    for title, name in zip(header, columns, strict=True):
        if _OTHER_UNIT.search(title.lower()) and re.search("|".join(_SYNONYMS), title.lower()):
            message = _("Column “{title}” must be in US dollars per million tokens.")
            raise WrongInputError(message.format(title=title))
        if name and columns.count(name) > 1:
            raise WrongInputError(_("There are two columns for {name}.").format(name=name))
    records = {line: dict(zip(columns, row, strict=False)) for line, row in rows.items()}
    numbers = [record.get(name, "") for record in records.values() for name in _RATES]
    plain = [n for n in numbers if not _THOUSANDS_OR_DECIMALS.search(n)]
    marks = {mark for number in plain for mark in ".," if mark in number}
    rules: dict[tuple[str, str], RouteRule] = {}
    for line, record in records.items():
        try:
            if any(rows[line][len(header) :]):
                raise WrongInputError(_("The row has more cells than the header."))
            rule = _rule(record, marks)
            if rules.setdefault((rule.provider, rule.model), rule) != rule:
                raise WrongInputError(_("An earlier row gives this model another price."))
        except WrongInputError as error:
            raise WrongInputError(_("line {n}").format(n=line) + f": {error}") from None
    if not rules:
        raise WrongInputError(_("There are no prices under the header."))
    ignored = [title for title, name in zip(header, columns, strict=True) if title and not name]
    return Sheet(list(rules.values()), ignored)


def _table(text: str) -> tuple[list[str], dict[int, list[str]]]:
    """The header, and the rows under it by line. The header tells which separator is meant."""
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        try:
            rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
            for line, header in rows:
                named = set(map(_column, header)) - {""}
                if len(named) > 1 and named & {"model", "provider"}:
                    return header, {n: row for n, row in rows if _has_data(row) and row != header}
                if line > HEADER_WITHIN_ROWS:
                    break
        except csv.Error as error:
            raise WrongInputError(_("line {n}").format(n=reader.line_num) + f": {error}.") from None
    raise WrongInputError(_("No header was found with the columns model, input and output."))


def _has_data(row: list[str]) -> bool:
    return any(row) and not _SUMMARY_ROW.fullmatch(next(filter(None, row)))


def _column(title: str) -> str:
    words = re.findall(r"[a-z0-9]+", title.lower())
    return _SYNONYMS.get("".join(word for word in words if word not in _FILLER), "")


def _rule(record: dict[str, str], marks: set[str]) -> RouteRule:
    if record.get("currency", "").upper() not in ("", "USD", "$"):
        raise WrongInputError(_("Rates must be in US dollars."))
    rule = RouteRule(
        record.get("provider", ""),
        record.get("model", ""),
        record.get("kind", "").lower() or None,
        record.get("alias") or None,
        *(_rate(record.get(name, ""), marks) for name in _RATES),
    )
    if all(value is None for value in rule[2:]):
        raise WrongInputError(_("The row has no price, alias or kind."))
    return checked_rule(rule)


def _rate(cell: str, marks: set[str]) -> float | None:
    """`marks` are the decimal marks that the sheet's unambiguous numbers use."""
    if cell.lower() in ("", "-", "–", "—", "n/a"):
        return None
    match = _NUMBER.fullmatch(cell.lower().replace("\xa0", " "))
    if match is None:
        raise WrongInputError(_("“{value}” is not a rate in US dollars.").format(value=cell[:40]))
    number = match[1]
    if _THOUSANDS_OR_DECIMALS.fullmatch(number) and (marks or {"."}) != {number[-4]}:
        message = _("“{value}” could have decimals or thousands; write it with a decimal point.")
        raise WrongInputError(message.format(value=cell))
    return float(number.replace(",", "."))


def typed_rate(text: str) -> float | None:
    return _rate(text, set())
