"""What the popup's open row holds."""

from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.agents import Agent, Turn
from tray_app.domain.i18n import _, ngettext
from tray_app.domain.session import Session
from tray_app.domain.speed import Figures
from tray_app.present import formats, wording
from tray_app.present.actions import Answer
from tray_app.present.formats import Money
from tray_app.present.meter import figures as session_figures
from tray_app.present.meter.gauges import Gauge, cache_gauge, context_gauge
from tray_app.present.meter.holds import agent_brake
from tray_app.present.table import Figure
from tray_app.service.features.sessions.view import SessionView


class OpenRow(NamedTuple):
    session: Session | None
    """None for all live sessions together."""
    tps: Figure
    speeds: Sequence[float]
    figures: Sequence[Figure]
    gauges: Sequence[Gauge]
    details: Sequence[Figure]
    footnotes: Sequence[str]
    brake: Answer | None


def open_row(
    figures: Figures, view: SessionView | None, agent: Agent | None, money: Money, now: float
) -> OpenRow:
    head = session_figures.headline(figures, money)
    caption = _("since the reset") if view and view.was_reset else _("last 10 calls")
    tps = head.tps._replace(note=caption)
    if figures.tps is None and agent and agent.activity and agent.activity.live_tps:
        tps = Figure(
            label=_("Live speed"),
            text=f"≈{round(agent.activity.live_tps)}",
            note=_("live estimate"),
            hint=_("Estimated from characters. Tokens are known when the answer ends."),
        )
    first = _turn_figure(agent.turn, money, now) if agent and agent.turn else head.calls
    cost = head.cost._replace(text=f"{head.cost.text} {wording.cost_badge(figures.totals).text}")
    model = [Figure(_("Model"), formats.one_line(view.route.model))] if view and view.route else []
    listed = (cost, head.savings, head.calls, head.average_tps, head.tokens)
    notes = [
        session_figures.tools_text(figures),
        head.cost.hint,
        *(session_figures.pricing_lines(view) if view else []),
        "* " + _(wording.AGENT_STEPS_NOTE),
    ]
    return OpenRow(
        session=view.session if view else agent.session if agent else None,
        tps=tps,
        speeds=[call.tps or 0 for call in figures.latest_calls],
        figures=(first, head.ttft, head.cache_hit),
        gauges=agent_gauges(agent, money, now) if agent else [],
        details=[*model, *listed, *session_figures.details(figures, view)],
        footnotes=list(filter(None, notes)),
        brake=agent_brake(agent) if agent else None,
    )


def agent_gauges(agent: Agent, money: Money, now: float) -> list[Gauge]:
    gauges = [context_gauge(agent.context)] if agent.context else []
    return [*gauges, cache_gauge(agent.cache, money, now)] if agent.cache else gauges


def _turn_figure(turn: Turn, money: Money, now: float) -> Figure:
    label = _("This turn, {time}") if turn.ended_at is None else _("Last turn, {time}")
    totals = turn.totals
    calls = ngettext("{n} call", "{n} calls", totals.calls).format(n=formats.count(totals.calls))
    return Figure(
        label=label.format(time=formats.span(turn.duration_ms(now) / 1000)),
        text=f"{wording.short_cost(totals, money)} · {calls}" if totals.calls else calls,
        hint=wording.cost_hint(totals, money),
    )
