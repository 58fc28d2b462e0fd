"""The replay lab."""

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.replay.replayed import Replayed
from tray_app.domain.scope import Scope
from tray_app.domain.tokens.categories import name_in
from tray_app.domain.tokens.shares import Comparison
from tray_app.service.features.tokens.breakdown import as_recorded
from tray_app.service.workspace import Workspace


def replay(workspace: Workspace, scope: Scope, change: Change) -> Replayed:
    if change == Change():
        return _unchanged(workspace, scope)
    # This loads numpy, which the calls as recorded need not wait for.
    from tray_app.service.features.tokens.replayed_calls import replay_calls

    replayed = replay_calls(workspace, scope, change)
    if unknown := change.without - replayed.before.parts.keys():
        name = name_in(min(unknown))
        raise WrongInputError(_("No call in this range offered “{name}”.").format(name=name))
    return replayed


def _unchanged(workspace: Workspace, scope: Scope) -> Replayed:
    recorded = as_recorded(workspace, scope)
    comparisons = {
        day: Comparison(
            before_nano=spent.cost_nano,
            after_nano=spent.cost_nano,
            left_out_tokens=spent.unpriced_tokens,
        )
        for day, spent in recorded.days.items()
    }
    return Replayed(scope.days, Change(), before=recorded, after=recorded, comparisons=comparisons)
