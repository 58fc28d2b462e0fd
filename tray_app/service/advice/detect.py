"""Runs the detectors over the last 7 days, and prices each finding by replaying it."""

import json
from functools import reduce

from tray_app.domain.days import start_of
from tray_app.domain.entry import Flag
from tray_app.domain.tokens.categories import RESULT, schema_part
from tray_app.domain.tokens.detectors import DETECTORS, Finding, Week
from tray_app.domain.tokens.replay import Change, Replay, Requote
from tray_app.domain.tokens.spending import Spending
from tray_app.domain.tokens.suggestion import DETECTOR_GATE, OPEN, PerSession, Suggestion
from tray_app.domain.usage import MAIN
from tray_app.ledger import suggestions
from tray_app.ledger.read import prices, prompts
from tray_app.service.advice.replay import requoter
from tray_app.service.advice.split_calls import mcp_servers, split_calls
from tray_app.service.workspace import Workspace


def load_week(workspace: Workspace) -> tuple[Week, PerSession]:
    days, servers = workspace.days("7d"), mcp_servers(workspace)
    since = start_of(days.first)
    with workspace.ledger.reading() as db:
        totals = prompts.recorded_in(db, days, since)
        listed = list(split_calls(db, days, servers)) if totals.sessions >= DETECTOR_GATE else []
        calls = [call for call in listed if not call.entry.flags & Flag.IMPORTED]
        recorded = {call.entry.session for call in calls}
        side_calls = [
            call
            for call in listed
            if call.entry.flags & Flag.IMPORTED
            and call.entry.purpose != MAIN
            and call.entry.session in recorded
        ]
        spending = Spending()
        for call in calls:
            spending.add_call(call)
        # A review's tools leave no event, only their results.
        results = [part.removeprefix(RESULT) for part in spending.tokens if part.startswith(RESULT)]
        used = frozenset(
            schema_part(tool, servers) for tool in (*prompts.tool_runs(db, since), *results)
        )
        places = prompts.places(db, since - 2 * 86_400)
        return Week(calls, side_calls, spending, prices.routes(db), used, places), totals


def refresh_suggestions(workspace: Workspace) -> None:
    """Does nothing if the ledger, the day and the user's decisions are as they were."""
    ledger, found_at = workspace.ledger, workspace.now()
    basis = workspace.ledger_basis()
    if ledger.meta("advice_basis") == basis:
        return
    week, totals = load_week(workspace)
    requote = requoter(workspace, week.routes)
    findings = {finding.fingerprint: finding for detect in DETECTORS for finding in detect(week)}
    priced = [_priced(week, totals, finding, requote) for finding in findings.values()]
    # A longer cache, or another model, can cost more than it saves.
    priced = [one for one in priced if one.saving_nano >= 0]
    with ledger.writing() as transaction:
        suggestions.save_findings(transaction, priced, suggestions.DETECTOR, found_at)
        transaction.set_meta("advice_basis", basis)
        still_open = [
            one.fingerprint for one in suggestions.stored(ledger.db) if one.status == OPEN
        ]
    changes = [findings[one.fingerprint].change for one in priced if one.fingerprint in still_open]
    together = _saving(week, reduce(Change.joined, changes), requote) if changes else (0, 0)
    with ledger.writing() as transaction:
        transaction.set_meta("advice", json.dumps([totals.sessions, *together]))


def _priced(week: Week, totals: PerSession, finding: Finding, requote: Requote) -> Suggestion:
    facts = {**finding.facts, "places": finding.places, "change": finding.change.plain()}
    return Suggestion(finding.fingerprint, facts, *_saving(week, finding.change, requote), totals)


def _saving(week: Week, change: Change, requote: Requote) -> tuple[int, int]:
    calls = [*week.calls, *week.side_calls]
    after = Replay(change, requote, by_part=False).add_all(calls)
    tokens = sum(call.entry.usage.total_tokens for call in calls) - after.tokens
    return tokens, sum(call.entry.cost_nano for call in calls) - after.cost_nano
