"""The replay lab."""

from collections.abc import Mapping
from typing import NamedTuple

from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.price import Quote
from tray_app.domain.tokens.replay import Change, Replay, Requote, Side
from tray_app.domain.tokens.spending import SplitCall
from tray_app.domain.usage import Route
from tray_app.ledger.read import prices
from tray_app.service.advice.split_calls import mcp_servers, split_calls
from tray_app.service.rates.bookkeeper import Pricers
from tray_app.service.workspace import Workspace


class Replayed(NamedTuple):
    days: DayRange
    change: Change
    before: Side
    after: Side
    unsized_calls: int
    """Imported or cleared: a change of model applies to them, a change of prompt cannot."""


def requoter(workspace: Workspace, routes: Mapping[int, Route]) -> Requote:
    pricers = Pricers(workspace)
    pricer = pricers.current()

    def requote(call: SplitCall, model: str, provider: str, size: int, long_cache: bool) -> Quote:
        route = routes[call.entry.route]
        route = Route(provider, "", route.model) if provider else route
        route = route._replace(model=model or route.model)
        return pricer.schedule(route).quote(call.entry.at, size, long_cache)

    return requote


def replay(workspace: Workspace, days: DayRange, change: Change) -> Replayed:
    with workspace.ledger.reading() as db:
        requote = requoter(workspace, prices.routes(db))
        before, unsized = Replay(Change(), requote), 0
        after = Replay(change, requote) if change != Change() else before
        for call in split_calls(db, days, mcp_servers(workspace)):
            for side in {before, after}:
                side.add(call)
            unsized += call.entry.calls if call.entry.flags & Flag.SUMMED else 0
    if unknown := change.without - before.result.spending.tokens.keys():
        name = min(unknown).split(":", 2)[2]
        raise WrongInputError(_("No call in this range offered “{name}”.").format(name=name))
    return Replayed(days, change, before.result, after.result, unsized)
