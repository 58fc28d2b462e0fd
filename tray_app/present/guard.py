"""Budgets, alerts, quotas and the forecast in words and as JSON."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.budget import USD, Budget, Forecast, Standing
from tray_app.domain.i18n import N_, _
from tray_app.domain.quota import Quota
from tray_app.present import formats, wording
from tray_app.present.documents import Document, instant, rounded, usd
from tray_app.present.formats import UNKNOWN, Money, one_line
from tray_app.present.table import ERROR, GOOD, WARNING, Cell, Column, Figure, Row, Table, figure
from tray_app.service.guard.alerts import Raised

PERIODS = {"day": N_("Daily budget"), "week": N_("Weekly budget"), "month": N_("Monthly budget")}
LEVEL_TONES = {0: GOOD, 80: WARNING, 100: ERROR}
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


def budget_name(budget: Budget, job_names: Mapping[str, str]) -> str:
    target = job_names.get(budget.target, budget.target)
    return _(PERIODS[budget.period]) + (f" · {one_line(target)}" if budget.scope else "")


def amount(budget: Budget, number: int, money: Money) -> str:
    return (
        money(number) if budget.unit == USD else _("{n} tokens").format(n=formats.compact(number))
    )


def standing_text(standing: Standing, money: Money) -> str:
    used, limit = (
        amount(standing.budget, n, money) for n in (standing.used, standing.budget.limit)
    )
    return _("{used} of {limit}").format(used=used, limit=limit)


def alert_words(raised: Raised, money: Money) -> AlertWords:
    alert, facts = raised.alert, raised.alert.facts
    name = (
        wording.session_name(raised.session, raised.job_names) if raised.session else _("Session")
    )
    if alert.kind == "budget":
        standing = Standing(Budget(*(facts[field] for field in Budget._fields)), facts["used"])
        budget = budget_name(standing.budget, raised.job_names)
        title = f"{budget}: {standing_text(standing, money)} ({name})"
        text = (
            _("The budget is used up.")
            if standing.level == 100
            else _("80% of the budget is used.")
        )
        return AlertWords(title, text, LEVEL_TONES[standing.level])
    fields = {**facts, "session": name, "cost": money(facts.get("cost_nano"))}
    title, text = (one_line(_(form).format_map(fields)) for form in _ALERTS[alert.kind])
    if alert.kind == "fast_spend" and not facts["times"]:
        text = _("There is no usual pace to compare it with yet.")
    return AlertWords(title, text, ERROR if alert.kind in ("fast_spend", "loop") else WARNING)


def alert_fields(raised: Raised, money: Money) -> Document:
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


def standing_fields(standing: Standing) -> Document:
    budget = standing.budget
    used, limit = (usd(n) if budget.unit == USD else n for n in (standing.used, budget.limit))
    named = {
        "period": budget.period,
        "scope": budget.scope or None,
        "target": budget.target or None,
    }
    return {
        **named,
        "unit": budget.unit,
        "limit": limit,
        "used": used,
        "used_pct": rounded(100 * standing.share),
    }


def quota_fields(quota: Quota) -> Document:
    return {**quota._asdict(), "resets_at": instant(quota.resets_at), "at": instant(quota.at)}


def forecast_figure(
    forecast: Forecast | None, standings: Sequence[Standing], money: Money
) -> Figure:
    monthly = (s.budget.limit for s in standings if s.budget[:4] == ("month", "", "", USD))
    limit = next(monthly, None)
    if forecast is None:
        return figure(_("Month forecast"), UNKNOWN, _("It needs one whole day with known costs."))
    method = _("This month so far, plus {daily} for each day left: the mean of the last {n} days.")
    pace = _("at {amount} a day").format(amount=money(forecast.daily_nano))
    return Figure(
        _("Month forecast"),
        money.rough(forecast.month_nano),
        _("budget {amount}").format(amount=money.rough(limit)) if limit else pace,
        method.format(daily=money(forecast.daily_nano), n=forecast.pace_days),
        WARNING if limit and forecast.month_nano > limit else "",
    )


def budgets_table(
    standings: Sequence[Standing], job_names: Mapping[str, str], money: Money
) -> Table:
    rows = [
        Row(
            [
                Cell(budget_name(s.budget, job_names)),
                Cell(standing_text(s, money)),
                Cell(formats.percent(100 * s.share)),
            ]
        )
        for s in standings
    ]
    return Table(
        [Column(_("Budget"), False), Column(_("Used")), Column("")],
        rows,
        empty=_("No budget is set."),
    )


def alerts_table(alerts: Sequence[Raised], money: Money, now: float, today: int) -> Table:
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
