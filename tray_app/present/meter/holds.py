"""A hold in words, and the one action that ends it."""

from collections.abc import Mapping, Sequence

from tray_app.domain.agents import Agent
from tray_app.domain.holds import EVERY_SESSION, Hold
from tray_app.domain.i18n import N_, _
from tray_app.present.actions import Answer, Attention, Lift, OpenPage, Resume, Stop
from tray_app.present.budgets import budget_name, budget_use_text
from tray_app.present.formats import Money, one_line
from tray_app.present.table import ERROR

_UNTIL = {
    "day": N_("No call under it starts until tomorrow."),
    "week": N_("No call under it starts until Monday."),
    "month": N_("No call under it starts until next month."),
}


def hold_attentions(
    holds: Sequence[Hold], names: Mapping[str, str], job_names: Mapping[str, str], money: Money
) -> list[Attention]:
    """`names` are by session id. A stop of every session is one line, however many hosts."""
    return list(dict.fromkeys(_attention(hold, names, job_names, money) for hold in holds))


def agent_brake(agent: Agent) -> Answer | None:
    """Stop while it works, and the way out while it is held."""
    session_id, hold = agent.session.session_id, agent.hold
    if hold is None:
        stop = Answer(_("Stop"), Stop(session_id), f"hermes-tray stop {session_id}")
        return None if agent.state.is_over else stop
    is_stop_of_all = hold.use is None and hold.session_id == EVERY_SESSION
    return _way_out(hold._replace(session_id=session_id) if is_stop_of_all else hold)


def _way_out(hold: Hold) -> Answer:
    command = f"hermes-tray resume {hold.session_id}".strip()
    if hold.session_id:
        return Answer(_("Resume"), Resume(hold.session_id), command)
    if hold.use:
        return Answer(_("Lift the limit"), Lift(hold.use.budget), command)
    return Answer(_("Lift every hold"), Resume(), command)


def _attention(
    hold: Hold, names: Mapping[str, str], job_names: Mapping[str, str], money: Money
) -> Attention:
    name = names.get(hold.session_id) or one_line(hold.session_id)
    if hold.use:
        budget = hold.use.budget
        limit, use = budget_name(budget, job_names), budget_use_text(hold.use, money)
        title = _("Hard limit reached: {name}").format(name=name or limit)
        if hold.session_id:
            text = f"{limit}: {use}"
        else:
            text = _("Used: {use}. {until}").format(use=use, until=_(_UNTIL[budget.period]))
    elif hold.session_id:
        title = _("You stopped {name}").format(name=name)
        text = _("It and its subagents are held until you resume it.")
    else:
        title, text = _("You stopped every session"), _("New sessions are held too.")
    return Attention(
        title=title, text=text, tone=ERROR, action=OpenPage("budgets"), answers=(_way_out(hold),)
    )
