"""Each kind of alert."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.alerts import Alert
from tray_app.domain.budgets import USD, USED_UP, BudgetUse
from tray_app.domain.i18n import N_, _
from tray_app.present import formats, wording
from tray_app.present.actions import Answer, CallNormal, Stop
from tray_app.present.budgets import LEVEL_TONES, budget_name, budget_use_text
from tray_app.present.documents import Document, instant, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.limits import limit_alert_words
from tray_app.present.table import ERROR, WARNING, Cell, Column, Row, Table
from tray_app.service.features.alerts.stored import SessionAlert
from tray_app.service.features.limits import LIMIT_ALERT


class AlertWords(NamedTuple):
    title: str
    text: str
    tone: str


# Outside text stays in the title: some desktops take a notification's body for markup.
_WORDING = {
    "fast_spend": AlertWords(
        title=N_("{session} spent {cost} in 10 min"),
        text=N_("{times}× the usual pace."),
        tone=ERROR,
    ),
    "turn": AlertWords(
        title=N_("{session} spent {cost} in one turn"),
        text=N_("{times}× what is usual for this work, subagents included."),
        tone=ERROR,
    ),
    "stretch": AlertWords(
        title=N_("{session} spent {cost} without a pause"),
        text=N_("{times}× what is usual for this work, subagents included."),
        tone=ERROR,
    ),
    "tool": AlertWords(
        title=N_("{session} repeats {tool}: {cost}"),
        text=N_("The same one or two tool calls ran 16 times in a row."),
        tone=ERROR,
    ),
    "loop": AlertWords(
        title=N_("{session} seems to loop: {cost}"),
        text=N_("Calls in this turn: {steps}."),
        tone=ERROR,
    ),
    "fallback": AlertWords(
        title=N_("{session} fell back to {to}: {cost}"),
        text=N_("It was on a plan or a local model, and now pays for each call."),
        tone=WARNING,
    ),
    "errors": AlertWords(
        title=N_("{session}: {errors} errors from {model}"),
        text=N_("Within 5 minutes. Rate limits among them: {rate_limits}."),
        tone=WARNING,
    ),
    "cache": AlertWords(
        title=N_("{session}: the cache stopped hitting, {cost}"),
        text=N_("{calls} calls in a row paid for their whole prompt."),
        tone=WARNING,
    ),
}


def alert_words(listed: SessionAlert, money: Money) -> AlertWords:
    alert, facts = listed.alert, listed.alert.facts
    name = _session_name(listed)
    if alert.kind == "budget":
        return _budget_words(listed, name, money)
    if alert.kind == LIMIT_ALERT:
        return AlertWords(*limit_alert_words(alert, money))
    template = _WORDING["tool" if "tool" in facts else facts.get("span", alert.kind)]
    fields = {**facts, "session": name, "cost": money(facts.get("cost_nano"))}
    if alert.kind == "fast_spend" and not facts["times"]:
        text = _("There is no usual pace to compare it with yet.")
    else:
        text = one_line(_(template.text).format_map(fields))
    title = one_line(_(template.title).format_map(fields))
    return AlertWords(title=title, text=text, tone=template.tone)


def _session_name(listed: SessionAlert) -> str:
    if listed.session is None:
        return _("Session")
    name = wording.session_name(listed.session, listed.job_names)
    return one_line(" · ".join(filter(None, (name, listed.session.profile))))


def alert_answers(listed: SessionAlert, now: float) -> tuple[Answer, ...]:
    """An alert's buttons, apart from snoozing and dismissing it."""
    alert, answers = listed.alert, []
    if listed.session and not alert.has_ended(now) and not alert.normal_at:
        session_id = listed.session.session_id
        command = f"hermes-tray stop {shlex.quote(session_id)}"
        answers.append(Answer(_("Stop"), Stop(session_id), command))
    if alert.work and not alert.normal_at:
        command = f"hermes-tray alerts --normal {alert.id}"
        answers.append(Answer(_("This is normal"), CallNormal(alert.id), command))
    return tuple(answers)


def chat_text(alerts: Sequence[SessionAlert], money: Money) -> str:
    paragraphs = []
    for listed in alerts:
        words = alert_words(listed, money)
        answers = alert_answers(listed, listed.alert.at)
        commands = [f"{answer.text}: `{answer.command}`" for answer in answers]
        paragraphs.append("\n".join([f"Hermes Tray: {words.title}", words.text, *commands]))
    return "\n\n".join(paragraphs)


def _budget_words(listed: SessionAlert, session_name: str, money: Money) -> AlertWords:
    budget, facts = listed.alert.budget, listed.alert.facts
    use = BudgetUse(
        budget=budget,
        used=facts["used"],
        is_lower_bound=facts.get("is_lower_bound", False),
        is_lifted=facts.get("is_lifted", False),
    )
    name = budget_name(budget, listed.job_names)
    if use.is_holding:
        text = _("The hard limit is reached, and holds further calls.")
    elif use.level == USED_UP:
        text = _("The budget is used up.")
    else:
        text = _("80% of the budget is used.")
    return AlertWords(
        title=f"{name}: {budget_use_text(use, money)} ({session_name})",
        text=text,
        tone=LEVEL_TONES[use.level],
    )


def alert_fields(listed: SessionAlert, money: Money) -> Document:
    alert, words = listed.alert, alert_words(listed, money)
    facts = alert.facts
    return {
        "id": alert.id,
        "kind": alert.kind,
        "level": "alert" if words.tone == ERROR else "warning",
        "at": instant(alert.at),
        "title": words.title,
        "text": words.text,
        "session_id": listed.session and listed.session.session_id,
        "host": listed.session and (listed.session.host or "local"),
        "profile": listed.session and listed.session.profile,
        "tool": facts.get("tool"),
        "amount_usd": usd(facts["used"] if facts.get("unit") == USD else facts.get("cost_nano")),
        "snoozed_until": instant(alert.snoozed_until or None),
        "ends_at": instant(alert.ends_at),
        "dismissed_at": instant(alert.dismissed_at),
        "normal_at": instant(alert.normal_at),
    }


def _state_text(alert: Alert, now: float) -> str:
    if alert.normal_at:
        return _("normal")
    if alert.has_ended(now):
        return _("ended")
    return _("dismissed") if alert.dismissed_at else _("ongoing")


def alerts_table(alerts: Sequence[SessionAlert], money: Money, now: float, today: int) -> Table:
    rows = []
    for listed in alerts:
        alert, words = listed.alert, alert_words(listed, money)
        cells = [
            Cell(formats.moment(alert.at, today), value=alert.at, note=_state_text(alert, now)),
            Cell(
                words.title,
                value=words.title,
                note=words.text,
                hint=f"{words.title}\n{words.text}",
                tone=words.tone if alert.is_current(now) else "",
            ),
            Cell(
                _("snoozed") if alert.snoozed_until > now else _("snooze"),
                value=alert.snoozed_until,
            ),
        ]
        rows.append(Row(cells, key=listed))
    columns = [
        Column(_("Time"), is_numeric=False),
        Column(_("Alert"), is_numeric=False),
        Column("", is_numeric=False, is_badge=True),
    ]
    return Table(
        columns, rows, empty=_("No alerts. Runaway sessions are watched for without any set-up.")
    )
