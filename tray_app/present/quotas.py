"""What is left of a plan."""

from collections.abc import Sequence

from tray_app.domain.i18n import _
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
        cells = [
            Cell(one_line(quota.provider), quota.provider, one_line(quota.name)),
            Cell(formats.percent(quota.used_pct if is_current else None), quota.used_pct),
            Cell(
                money(left and left * 1e9) if quota.name == "credits" else formats.compact(left),
                left,
            ),
            Cell(
                formats.moment(quota.resets_at, today) if quota.resets_at else UNKNOWN,
                quota.resets_at,
            ),
            Cell(formats.moment(quota.at, today), quota.at),
        ]
        rows.append(Row(cells))
    columns = [
        Column(_("Quota"), False),
        *map(Column, (_("Used"), _("Left"), _("Resets"), _("As of"))),
    ]
    empty = _("No quota is known. Turn on stream timing, or “Ask for plan quota”, in Settings.")
    return Table(columns, rows, empty=empty)
