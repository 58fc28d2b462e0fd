"""The stored calls of a range, put through a change."""

from tray_app.domain.replay.change import Change
from tray_app.domain.replay.recompute import Replay
from tray_app.domain.replay.replayed import Replayed
from tray_app.domain.scope import Scope
from tray_app.domain.tokens.shares import Comparison, RangeSpending
from tray_app.domain.tokens.spending import by_part, spending_by_day
from tray_app.service.features.tokens.day_calls import batches_of_calls
from tray_app.service.ingestion.bookkeeper import Pricers
from tray_app.service.workspace import Workspace


def replay_calls(workspace: Workspace, scope: Scope, change: Change) -> Replayed:
    """From one reading of each day, so that a call that arrives meanwhile is in both or neither."""
    replay = Replay(change, Pricers(workspace).schedules())
    before = after = RangeSpending(parts={}, days={})
    comparisons: dict[int, Comparison] = {}
    for calls in batches_of_calls(workspace, scope):
        outcome = replay.outcome(calls)
        before = before.plus(by_part(calls), spending_by_day(calls))
        after = after.plus(by_part(outcome.calls), spending_by_day(outcome.calls))
        comparisons |= outcome.comparisons
    return Replayed(
        days=scope.days, change=change, before=before, after=after, comparisons=comparisons
    )
