"""What is left of a plan."""

from collections.abc import Sequence

from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.quotas import Quota
from tray_app.present import formats
from tray_app.present.documents import Document, instant
from tray_app.present.formats import UNKNOWN, Money, one_line
from tray_app.present.table import Cell, Column, Row, Table


def quota_fields(quota: Quota) -> Document:
    return {**quota._asdict(), "resets_at": instant(quota.resets_at), "at": instant(quota.at)}


def quotas_table(quotas: Sequence[Quota], money: Money, now: float, today: int) -> Table:
    rows = []
    for quota in quotas:
        # After its reset time, a reading says nothing about the new window.
        is_current = quota.resets_at is None or quota.resets_at > now
        left = quota.remaining if is_current else None
        if quota.name == "credits" and left is not None:
            left_text = money(left * NANO_PER_USD)
        else:
            left_text = formats.compact(left)
        cells = [
            Cell(one_line(quota.provider), value=quota.provider, note=one_line(quota.name)),
            Cell(formats.percent(quota.used_pct if is_current else None), value=quota.used_pct),
            Cell(left_text, value=left),
            Cell(
                formats.moment(quota.resets_at, today) if quota.resets_at else UNKNOWN,
                value=quota.resets_at,
            ),
            Cell(formats.moment(quota.at, today), value=quota.at),
        ]
        rows.append(Row(cells))
    columns = [
        Column(_("Quota"), is_numeric=False),
        *map(Column, (_("Used"), _("Left"), _("Resets"), _("As of"))),
    ]
    empty = _("No quota is known. Turn on stream timing, or “Ask for plan quota”, in Settings.")
    return Table(columns=columns, rows=rows, empty=empty)
