"""A statement as HTML. It is laid out in tables, which Qt's rich text can also put on paper."""

from collections.abc import Callable, Sequence
from html import escape

from tray_app.domain.i18n import current_language
from tray_app.present.statement.chart import as_svg
from tray_app.present.statement.content import Content, DayChart
from tray_app.present.table import Column, Figure, Table

STYLE = """
h1 { font-size: 26px; font-weight: 600; margin: 0; color: #0B7480 }
h2 { font-size: 15px; font-weight: 600; margin: 26px 0 8px 0 }
p { margin: 3px 0 }
table { border-collapse: collapse }
td, th { padding: 6px 8px; border-bottom: 1px solid #DDE1E6; vertical-align: top }
th { font-size: 11px; font-weight: 600; color: #5B6470; white-space: nowrap }
.period { font-size: 17px; margin: 2px 0 6px 0 }
.quiet { font-size: 12px; color: #5B6470 }
.figures { margin-top: 18px }
.figure { padding: 12px 16px; background-color: #EEF6F7; border-bottom: 0 solid #EEF6F7 }
.amount { font-size: 26px; font-weight: 600 }
.number { white-space: nowrap }
.total { font-weight: 600; background-color: #F4F5F7 }
.after { margin-top: 12px }
"""
_BROWSER_STYLE = """
body { font: 13px/1.45 system-ui, "Segoe UI", "PingFang SC", "Microsoft YaHei", sans-serif;
  color: #1C2128; background: #FFF; max-width: 760px; margin: 48px auto; padding: 0 20px;
  font-variant-numeric: tabular-nums; print-color-adjust: exact }
p, td:first-child { overflow-wrap: anywhere }
td:first-child { min-width: 7em }
svg { width: 100% }
tr, svg { break-inside: avoid }
h2 { break-after: avoid }
@page { margin: 18mm }
@media print { body { margin: 0; padding: 0; max-width: none } }
"""


def as_html(content: Content) -> str:
    return f"""<!DOCTYPE html>
<html lang="{current_language().replace("_", "-")}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{escape(content.title)} · {escape(content.period)}</title>
<style>{STYLE}{_BROWSER_STYLE}</style>
</head>
<body>
{body(content, as_svg)}
</body>
</html>
"""


def body(content: Content, draw: Callable[[DayChart], str]) -> str:
    parts = [
        _element("h1", content.title),
        _element("p", content.period, "period"),
        *(_element("p", detail, "quiet") for detail in content.details),
        _figures(content.figures),
    ]
    if content.chart:
        parts += [_element("h2", content.chart.title), draw(content.chart)]
    for heading, table in content.tables.items():
        parts += [_element("h2", heading), _table(table)]
        if table.notes:
            parts.append(f'<p class="quiet after">{"<br>".join(map(escape, table.notes))}</p>')
    parts.append(_element("p", content.footer, "quiet after"))
    return "\n".join(parts)


def _element(tag: str, text: str, look: str = "", align: str = "left") -> str:
    return f'<{tag} class="{look}" align="{align}">{escape(text)}</{tag}>'


def _figures(figures: Sequence[Figure]) -> str:
    cells = "".join(
        f'<td class="figure" width="{100 / len(figures):.1f}%">{_element("p", one.label, "quiet")}'
        f"{_element('p', one.text, 'amount')}{_element('p', one.note, 'quiet')}</td>"
        for one in figures
    )
    return f'<table class="figures" width="100%"><tr>{cells}</tr></table>'


def _table(table: Table) -> str:
    def line(tag: str, texts: Sequence[str], look: str = "") -> str:
        def cell(text: str, column: Column) -> str:
            if column.is_numeric:
                return _element(tag, text, f"number {look}".strip(), "right")
            return _element(tag, text, look)

        return f"<tr>{''.join(map(cell, texts, table.columns))}</tr>\n"

    if not table.rows:
        return _element("p", table.empty)
    head = line("th", [column.title for column in table.columns])
    lines = [line("td", [cell.text for cell in row.cells]) for row in table.rows]
    if table.total:
        lines.append(line("td", [cell.text for cell in table.total.cells], "total"))
    return f'<table width="100%">\n<thead>{head}</thead>\n{"".join(lines)}</table>'
