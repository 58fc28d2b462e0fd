"""What the popup shows."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from tray_app.domain import activity as states
from tray_app.domain.activity import Activity
from tray_app.domain.budgets import BudgetUse
from tray_app.domain.i18n import _, ngettext
from tray_app.domain.speed import Figures
from tray_app.domain.totals import Totals
from tray_app.present import formats, wording
from tray_app.present.actions import Attention, SelectSession
from tray_app.present.budgets import budget_name, budget_use_text, budget_use_tone
from tray_app.present.formats import Money
from tray_app.present.meter import figures as session_figures
from tray_app.present.meter.attention import attention
from tray_app.present.meter.figures import Headline
from tray_app.present.meter.menu import Item, longer_ranges
from tray_app.present.selection import ALL_LIVE, LATEST, Selection
from tray_app.present.suggestions.cards import suggestions_strip
from tray_app.present.table import Cell, Figure
from tray_app.service.features.meter.reading import Reading
from tray_app.service.features.meter.snapshot import Snapshot

_NOTHING = Figures(Totals(), (), (), (), 0, 0, None, None)


class PopupContent(NamedTuple):
    title: str
    is_working: bool
    selector: str
    choices: Sequence[Item]
    state: str
    headline: Headline
    speeds: Sequence[float]
    cost_note: str
    cost_badge: Cell
    tools: str
    details: Sequence[Figure]
    price_notes: Sequence[str]
    footnotes: Sequence[str]
    has_session: bool
    today: Figure
    longer_ranges: str
    budget: Figure | None
    budget_share: float
    hourly: Sequence[float]
    hour: int
    attention: Attention | None


def popup_content(reading: Reading, selection: Selection, now: float) -> PopupContent:
    snapshot, money = reading.snapshot, Money(reading.settings)
    view = snapshot.session if snapshot and selection != ALL_LIVE else None
    detail = snapshot.detail if snapshot else None
    working = snapshot.working if snapshot else {}
    figures, title, selector, activity = _NOTHING, "Hermes Tray", "", None
    cost_note, state = _("this session"), ""
    if view:
        figures, activity = view.figures, working.get(view.session.session_id)
        title = formats.one_line(view.route.model) if view.route else _("New session")
        selector = wording.session_name(view.session, detail.job_names if detail else {})
        cost_note = _("since the reset") if view.was_reset else cost_note
        ago = _("{time} ago").format(time=formats.span(max(0, now - view.session.last_at)))
        state = activity_text(activity, now) if activity else _("idle") if view.is_live else ago
    elif snapshot and detail and selection == ALL_LIVE:
        figures, live = detail.live_figures, len(snapshot.live)
        title = ngettext("{n} live session", "{n} live sessions", live).format(n=live)
        selector, cost_note = _("All live sessions"), _("live sessions")
        state = _("{n} working").format(n=len(working))
    if figures.duration_ms:
        cost_note += " · " + formats.span(figures.duration_ms / 1000)
    today = snapshot.today if snapshot else Totals()
    fullest = snapshot.budgets[0] if snapshot and snapshot.budgets else None
    price_notes = [
        *filter(None, [wording.cost_hint(figures.totals, money)]),
        *(session_figures.pricing_lines(view) if view else []),
    ]
    return PopupContent(
        title=title,
        is_working=bool(activity if view else working),
        selector=selector,
        choices=_choices(snapshot, selection) if snapshot else [],
        state=state,
        headline=session_figures.headline(figures, money),
        speeds=[call.tps or 0 for call in figures.latest_calls],
        cost_note=cost_note,
        cost_badge=wording.cost_badge(figures.totals),
        tools=session_figures.tools_text(figures),
        details=session_figures.details(figures, view),
        price_notes=price_notes,
        footnotes=[*price_notes, "* " + _(wording.AGENT_STEPS_NOTE)],
        has_session=bool(selector),
        today=session_figures.cost_figure(_("today"), today, money),
        longer_ranges=longer_ranges(reading),
        budget=fullest and _budget(fullest, detail.job_names if detail else {}, money),
        budget_share=fullest.share if fullest else 0,
        hourly=detail.hourly_cost_nano if detail else [],
        hour=datetime.fromtimestamp(now).hour,
        attention=attention(reading)
        or (suggestions_strip(detail.suggested, detail.job_names, money) if detail else None),
    )


def _budget(use: BudgetUse, job_names: Mapping[str, str], money: Money) -> Figure:
    tone = budget_use_tone(use)
    return Figure(
        budget_name(use.budget, job_names),
        budget_use_text(use, money),
        tone=tone,
    )


def activity_text(activity: Activity, now: float) -> str:
    elapsed = formats.span(max(0, now - activity.since))
    if activity.state == states.STREAMING and activity.live_tps:
        return _("streaming ≈{tps} t/s").format(tps=round(activity.live_tps))
    if activity.state == states.TOOL and activity.tool:
        return _("running {tool}").format(tool=formats.one_line(activity.tool))
    return {
        states.WAITING: _("waiting {time}"),
        states.STREAMING: _("streaming"),
        states.TOOL: _("running a tool"),
        states.RETRYING: _("call failed"),
    }[activity.state].format(time=elapsed)


def _choices(snapshot: Snapshot, selection: Selection) -> list[Item]:
    def choice(text: str, value: Selection) -> Item:
        return Item(text, SelectSession(value), value == selection)

    items = [
        choice(_("Follow the latest session"), LATEST),
        choice(_("All live sessions"), ALL_LIVE),
    ]
    if detail := snapshot.detail:
        items.append(Item())
        for session in dict.fromkeys((*snapshot.live[:30], *detail.selectable)):
            is_live = session in snapshot.live
            when = _("live") if is_live else formats.moment(session.last_at, snapshot.day)
            name = wording.session_name(session, detail.job_names)
            items.append(choice(f"{name} · {when}", session.key))
    return items
