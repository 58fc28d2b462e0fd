"""The tray menu. It holds the headline figures and every action: some desktops show no more."""

from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.i18n import _
from tray_app.present import formats, wording
from tray_app.present.actions import (
    Action,
    ChangeSetting,
    Connect,
    OpenPage,
    Quit,
    ResetStatistics,
    ShowPopup,
    Snooze,
)
from tray_app.present.budgets import budget_name, budget_use_text
from tray_app.present.formats import Money
from tray_app.present.meter import figures
from tray_app.present.meter.attention import attention
from tray_app.present.meter.icon import TOOLTIP_CHARS, summary
from tray_app.service.features.meter.reading import Reading
from tray_app.system import settings


class Item(NamedTuple):
    """Without text it is a separator."""

    text: str = ""
    action: Action | None = None
    checked: bool | None = None
    children: Sequence["Item"] = ()


def tooltip(reading: Reading) -> str:
    needed = attention(reading)
    lines = [_summary(reading), *([needed.title] if needed else [])]
    return "\n".join(lines)[:TOOLTIP_CHARS]


def menu(reading: Reading) -> list[Item]:
    snapshot, money, show = reading.snapshot, Money(reading.settings), ShowPopup()
    lines = [_summary(reading)]
    if snapshot and snapshot.session:
        head, route = figures.headline(snapshot.session.figures, money), snapshot.session.route
        lines += [formats.one_line(route.model)] if route else []
        for pair in ((head.cost, head.cache_hit), (head.calls, head.ttft)):
            lines.append(" · ".join(f"{figure.label} {figure.text}" for figure in pair))
    if snapshot and snapshot.month.calls + snapshot.week.calls:
        lines.append(longer_ranges(reading))
    if snapshot and snapshot.budgets:
        use = snapshot.budgets[0]
        lines.append(f"{budget_name(use.budget, {})}: {budget_use_text(use, money)}")
    items = [Item(line, show) for line in lines]
    if needed := attention(reading):
        title = needed.title + "…" if needed.action else needed.title
        items += [Item(), Item(title, needed.action or show)]
        items += [Item(answer.text, answer.action) for answer in needed.answers]
    if snapshot and snapshot.alerts:
        raised = snapshot.alerts[0]
        items.append(Item(_("Snooze for a day"), Snooze(raised.alert.id)))
    return [*items, Item(), Item(_("Show meter"), show), *actions(reading)]


def actions(reading: Reading) -> list[Item]:
    view = reading.snapshot.session if reading.snapshot else None
    this_session = ResetStatistics(view.session.session_id) if view else None
    resets = [Item(_("This session"), this_session), Item(_("All sessions"), ResetStatistics())]
    mode = settings.ICON_MODE
    modes = [
        Item(_(label), ChangeSetting(mode.key, value), value == reading.settings[mode])
        for value, label in mode.labels.items()
    ]
    return [
        Item(_("Open ledger"), OpenPage("ledger")),
        Item(_("Icon shows"), children=modes),
        Item(_("Reset current statistics"), children=resets),
        Item(_("Connect to Hermes…"), Connect()),
        Item(_("Settings"), OpenPage("settings")),
        Item(),
        Item(_("Quit"), Quit()),
    ]


def longer_ranges(reading: Reading) -> str:
    snapshot, money = reading.snapshot, Money(reading.settings)
    if snapshot is None:
        return ""
    week, month = (wording.short_cost(totals, money) for totals in (snapshot.week, snapshot.month))
    return _("7 days {week} · month {month}").format(week=week, month=month)


def _summary(reading: Reading) -> str:
    return summary(reading.snapshot, Money(reading.settings), reading.settings[settings.ICON_MODE])
