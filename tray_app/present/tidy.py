"""What the window does to every table, so that it is easy to scan."""

from tray_app.present.table import Row, Table


def tidied(table: Table) -> Table:
    footnotes = dict.fromkeys(
        cell.footnote for row in table.rows for cell in row.cells if cell.footnote
    )
    return table._replace(rows=list(map(_tidied_row, table.rows)), notes=[*footnotes, *table.notes])


def _tidied_row(row: Row) -> Row:
    return row._replace(cells=[c._replace(text="") if c.footnote else c for c in row.cells])
