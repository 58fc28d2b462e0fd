"""Runs the detectors over the last 7 days, and prices each finding by replaying it."""

from functools import reduce

import numpy

from tray_app.domain.entry import Flag
from tray_app.domain.replay.change import Change
from tray_app.domain.replay.quotes import Schedules
from tray_app.domain.replay.recompute import Replay
from tray_app.domain.scope import Scope
from tray_app.domain.suggestions.detectors import DETECTORS, Finding, Week
from tray_app.domain.suggestions.suggestion import (
    DETECTOR_GATE,
    OPEN,
    Saving,
    SessionTotals,
    Suggestion,
)
from tray_app.domain.tokens.categories import RESULT, schema_part
from tray_app.domain.tokens.shares import summed
from tray_app.domain.tokens.spending import by_part, spending_of
from tray_app.domain.usage import MAIN
from tray_app.ledger import suggestions
from tray_app.ledger.read import prices, prompts
from tray_app.service.features.tokens.day_calls import all_calls, no_calls
from tray_app.service.ingestion.bookkeeper import Pricers
from tray_app.service.workspace import Workspace


def week_totals(workspace: Workspace) -> SessionTotals:
    days = workspace.days("7d")
    return prompts.recorded_in(
        workspace.ledger.db, days, workspace.ledger.zone.start_of(days.first)
    )


def load_week(workspace: Workspace) -> tuple[Week, SessionTotals]:
    db, days, servers = workspace.ledger.db, workspace.days("7d"), workspace.mcp_servers
    since, totals = workspace.ledger.zone.start_of(days.first), week_totals(workspace)
    listed = all_calls(workspace, Scope(days)) if totals.sessions >= DETECTOR_GATE else no_calls()
    # A review's tools leave no event, only their results.
    results = [part.removeprefix(RESULT) for part in listed.parts if part.startswith(RESULT)]
    listed = listed.without_doubtful_splits()
    is_recorded = ~listed.flagged(Flag.IMPORTED)
    calls = listed.where(is_recorded)
    is_side_call = (listed.purpose != MAIN) & numpy.isin(listed.session, calls.session)
    used = frozenset(
        schema_part(tool, servers) for tool in (*prompts.tool_runs(db, since), *results)
    )
    week = Week(
        calls=calls,
        with_side_calls=listed.where(is_recorded | is_side_call),
        parts=summed([by_part(calls)]),
        routes=prices.routes(db),
        used_parts=used,
        origins=prompts.origins(db, since - 2 * 86_400),
    )
    return week, totals


def detect(workspace: Workspace) -> None:
    ledger, ledger_stamp, found_at = workspace.ledger, workspace.ledger_stamp(), workspace.now()
    week, totals = load_week(workspace)
    schedules = Pricers(workspace).schedules()
    findings = {finding.fingerprint: finding for rule in DETECTORS for finding in rule(week)}
    priced = [_priced(week, totals, finding, schedules) for finding in findings.values()]
    # A longer cache, or another model, can cost more than it saves.
    priced = [one for one in priced if one.saving_nano >= 0]
    with ledger.writing() as transaction:
        suggestions.save_findings(transaction, priced, suggestions.DETECTOR, found_at)
        suggestions.save_stamp(transaction, ledger_stamp)
        still_open = [
            one.fingerprint for one in suggestions.stored(ledger.db) if one.status == OPEN
        ]
    changes = [findings[one.fingerprint].change for one in priced if one.fingerprint in still_open]
    together = _saving(week, reduce(Change.joined, changes), schedules) if changes else Saving()
    overview = suggestions.Overview(
        sessions=totals.sessions, saving_tokens=together.tokens, saving_nano=together.cost_nano
    )
    with ledger.writing() as transaction:
        suggestions.save_overview(transaction, overview)


def _priced(
    week: Week, totals: SessionTotals, finding: Finding, schedules: Schedules
) -> Suggestion:
    facts = {**finding.facts, "places": finding.origins, "change": finding.change.plain()}
    saving = _saving(week, finding.change, schedules)
    return Suggestion(
        fingerprint=finding.fingerprint,
        facts=facts,
        saving_tokens=saving.tokens,
        saving_nano=saving.cost_nano,
        week=totals,
    )


def _saving(week: Week, change: Change, schedules: Schedules) -> Saving:
    calls = week.with_side_calls
    outcome = Replay(change, schedules).outcome(calls)
    saved_nano = sum(day.saved_nano or 0 for day in outcome.comparisons.values())
    saved_tokens = spending_of(calls).tokens - spending_of(outcome.calls).tokens
    return Saving(tokens=saved_tokens, cost_nano=saved_nano)
