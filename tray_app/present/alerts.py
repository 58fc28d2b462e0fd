"""Each kind of alert."""

from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.budgets import USD, Budget, BudgetUse
from tray_app.domain.i18n import N_, _
from tray_app.present import formats, wording
from tray_app.present.budgets import LEVEL_TONES, budget_name, budget_use_text
from tray_app.present.documents import Document, instant, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.table import ERROR, WARNING, Cell, Column, Row, Table
from tray_app.service.features.alerts.stored import SessionAlert

# Outside text stays in the title: some desktops take a notification's body for markup.
_ALERTS = {
    "fast_spend": (N_("{session} spent {cost} in 10 min"), N_("{times}× the usual pace.")),
    "loop": (
        N_("{session} seems to loop: {cost}"),
        N_("Calls in this turn: {steps}. Hermes Tray does not stop it."),
    ),
    "fallback": (
        N_("{session} fell back to {to}: {cost}"),
        N_("It was on a plan or a local model, and now pays for each call."),
    ),
    "errors": (
        N_("{session}: {errors} errors from {model}"),
        N_("Within 5 minutes. Rate limits among them: {rate_limits}."),
    ),
    "cache": (
        N_("{session}: the cache stopped hitting, {cost}"),
        N_("{calls} calls in a row paid for their whole prompt."),
    ),
}


class AlertWords(NamedTuple):
    title: str
    text: str
    tone: str


def alert_words(raised: SessionAlert, money: Money) -> AlertWords:
    alert, facts = raised.alert, raised.alert.facts
    name = (
        wording.session_name(raised.session, raised.job_names) if raised.session else _("Session")
    )
    if alert.kind == "budget":
        use = BudgetUse(Budget(*(facts[field] for field in Budget._fields)), facts["used"])
        budget = budget_name(use.budget, raised.job_names)
        title = f"{budget}: {budget_use_text(use, money)} ({name})"
        text = _("The budget is used up.") if use.level == 100 else _("80% of the budget is used.")
        return AlertWords(title, text, LEVEL_TONES[use.level])
    fields = {**facts, "session": name, "cost": money(facts.get("cost_nano"))}
    title, text = (one_line(_(form).format_map(fields)) for form in _ALERTS[alert.kind])
    if alert.kind == "fast_spend" and not facts["times"]:
        text = _("There is no usual pace to compare it with yet.")
    return AlertWords(title, text, ERROR if alert.kind in ("fast_spend", "loop") else WARNING)


def alert_fields(raised: SessionAlert, money: Money) -> Document:
    alert, words = raised.alert, alert_words(raised, money)
    facts = alert.facts
    return {
        "id": alert.id,
        "kind": alert.kind,
        "level": "alert" if words.tone == ERROR else "warning",
        "at": instant(alert.at),
        "title": words.title,
        "text": words.text,
        "session_id": raised.session and raised.session.session_id,
        "host": raised.session and (raised.session.host or "local"),
        "amount_usd": usd(facts["used"] if facts.get("unit") == USD else facts.get("cost_nano")),
        "snoozed_until": instant(alert.snoozed_until or None),
    }


def alerts_table(alerts: Sequence[SessionAlert], money: Money, now: float, today: int) -> Table:
    rows = []
    for raised in alerts:
        alert, words = raised.alert, alert_words(raised, money)
        cells = [
            Cell(formats.moment(alert.at, today), alert.at),
            Cell(words.title, words.title, words.text, f"{words.title}\n{words.text}", words.tone),
            Cell(_("snoozed") if alert.snoozed_until > now else _("snooze"), alert.snoozed_until),
        ]
        rows.append(Row(cells, raised))
    columns = [
        Column(_("Time"), False),
        Column(_("Alert"), False),
        Column("", False, is_badge=True),
    ]
    return Table(
        columns, rows, empty=_("No alerts. Runaway sessions are watched for without any set-up.")
    )
