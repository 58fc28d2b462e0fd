"""Which holds are on, and whether one of them refuses a call."""

from collections.abc import Iterable, Iterator, Sequence

from tray_app.domain.budgets import SESSION, USD, Budget, BudgetUse
from tray_app.domain.holds import EVERY_SESSION, Hold, Question
from tray_app.domain.i18n import N_, _
from tray_app.domain.prices import NANO_PER_USD
from tray_app.domain.session import job_of
from tray_app.ledger import holds
from tray_app.ledger.budgets import stored_budgets
from tray_app.ledger.holds import Ancestor
from tray_app.service.features import budgets
from tray_app.service.features.sessions.live import LIVE_FOR_S
from tray_app.service.workspace import Workspace

_REACHED = {
    "day": N_("the daily limit of {limit} is reached"),
    "week": N_("the weekly limit of {limit} is reached"),
    "month": N_("the monthly limit of {limit} is reached"),
    SESSION: N_("this session has reached its limit of {limit}"),
}


def may_refuse(workspace: Workspace) -> bool:
    """Whether any stop or hard limit exists on this machine. If not, the bridge need not ask."""
    db = workspace.ledger.db
    is_stopped = any(not stop.host for stop in holds.stored_stops(db))
    return is_stopped or any(budget.stops for budget in stored_budgets(db))


def refusal(workspace: Workspace, question: Question) -> str | None:
    """What Hermes shows in place of the call's answer. None lets the call start.

    It judges by the ledger as it is, so the journals must have been taken in first.
    """
    with workspace.ledger.reading():
        hold = next(holds_on(workspace, question), None)
    return None if hold is None else _message(hold)


def list_holds(workspace: Workspace, active_within_s: float = LIVE_FOR_S) -> list[Hold]:
    """Stops, then hard limits. A session's limit is listed while that session is active."""
    db = workspace.ledger.db
    has_limits = any(budget.stops for budget in stored_budgets(db))
    uses = budgets.all_uses(workspace, active_within_s) if has_limits else []
    reached = [_limit_hold(workspace, use) for use in uses if use.is_holding]
    return [*holds.stored_stops(db), *reached]


def holds_on(workspace: Workspace, question: Question, host: str = "") -> Iterator[Hold]:
    """A hard limit holds on this machine only."""
    db = workspace.ledger.db
    lineage = holds.lineage(db, (question.session_id, question.parent_id))
    ids = {question.session_id, question.parent_id, *(above.session_id for above in lineage)}
    for stop in holds.stored_stops(db):
        if stop.host != host:
            continue
        if stop.session_id == EVERY_SESSION:
            if not holds.is_lifted(db, stop.subject, ids):
                yield stop
        elif stop.session_id in ids:
            yield stop
    if not host:
        booked = _as_booked(question, lineage)
        yield from _limits_on(workspace, filter(booked.is_under, stored_budgets(db)), lineage)


def session_limits_on(workspace: Workspace, session_id: str) -> list[Hold]:
    """Whatever their scope, and however long the session has been quiet."""
    db = workspace.ledger.db
    per_session = [budget for budget in stored_budgets(db) if budget.period == SESSION]
    return list(_limits_on(workspace, per_session, holds.lineage(db, [session_id])))


def _limits_on(
    workspace: Workspace, among: Iterable[Budget], lineage: Sequence[Ancestor]
) -> Iterator[Hold]:
    db, roots = workspace.ledger.db, [above.key for above in lineage if above.parent is None]
    for budget in among:
        if budget.stops:
            members = holds.descendants(db, roots) if budget.period == SESSION else []
            uses = budgets.uses_of(workspace, budget, members)
            yield from (_limit_hold(workspace, use) for use in uses if use.is_holding)


def _as_booked(question: Question, lineage: Sequence[Ancestor]) -> Question:
    """The ledger's labels go first: it books the call under them, wherever the process is now."""
    return question._replace(
        profile=question.profile or next((above.profile for above in lineage), ""),
        project=next((above.project for above in lineage if above.project), question.project),
        job=job_of(question.session_id)
        or next((above.job for above in lineage if above.job), question.job)
        or job_of(question.parent_id),
    )


def _limit_hold(workspace: Workspace, use: BudgetUse) -> Hold:
    next_day = use.budget.next_first_day(workspace.today)
    until = None if next_day is None else workspace.ledger.zone.start_of(next_day)
    return Hold(session_id=use.session_id, use=use, until=until)


def _message(hold: Hold) -> str:
    command = f"hermes-tray resume {hold.session_id}".strip()
    if hold.use is None:
        text = _(
            "Hermes Tray stopped this turn, as it was asked to. "
            "To go on, choose Resume in the tray or run `{command}`."
        )
        return text.format(command=command)
    budget = hold.use.budget
    text = _(
        "Hermes Tray stopped this turn: {reason}. "
        "To go on, lift or raise the limit in the tray, or run `{command}`."
    )
    reason = _(_REACHED[budget.period]).format(limit=_limit_words(budget))
    return text.format(reason=reason, command=command)


def _limit_words(budget: Budget) -> str:
    """The scope's name is left out: the message goes to a chat that others may read."""
    if budget.unit != USD:
        return _("{n} tokens").format(n=f"{budget.limit:,}")
    whole, _point, fraction = f"{budget.limit / NANO_PER_USD:,.9f}".partition(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"
