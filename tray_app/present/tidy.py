"""What the window does to every table, so that it is easy to scan."""

from collections.abc import Sequence

from tray_app.present.formats import SMALL_AMOUNT_DECIMALS
from tray_app.present.table import Cell, Row, Table


def tidied(table: Table) -> Table:
    footnotes = dict.fromkeys(
        cell.footnote for row in table.rows for cell in row.cells if cell.footnote
    )
    fine = {place for place in range(len(table.columns)) if _is_fine(table.rows, place)}

    def tidied_row(row: Row) -> Row:
        cells = [_tidied_cell(cell, is_fine=place in fine) for place, cell in enumerate(row.cells)]
        return row._replace(cells=cells)

    return table._replace(
        rows=list(map(tidied_row, table.rows)),
        total=table.total and tidied_row(table.total),
        notes=[*footnotes, *table.notes],
    )


def _is_fine(rows: Sequence[Row], place: int) -> bool:
    """Fractions of a cent count only in a column where nothing reaches a whole unit."""
    amounts = [amount for row in rows if (amount := row.cells[place].amount)]
    return all(abs(amount.value) < 1 for amount in amounts) and any(
        amount.text != amount.written(amount.coin_decimals) for amount in amounts
    )


def _tidied_cell(cell: Cell, *, is_fine: bool) -> Cell:
    if cell.footnote:
        return cell._replace(text="")
    if not (amount := cell.amount):
        return cell
    even = amount.written(SMALL_AMOUNT_DECIMALS if is_fine else amount.coin_decimals)
    text = cell.text.replace(amount.text, even)
    is_rounded = not is_fine and text != cell.text
    return cell._replace(text=text, hint=cell.hint or (cell.text if is_rounded else ""))
