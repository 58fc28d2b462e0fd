"""One session's counters, with the model and the rates of its latest call."""

from typing import NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.prices import Quote
from tray_app.domain.session import Session
from tray_app.domain.speed import Figures
from tray_app.domain.usage import Route
from tray_app.ledger.read import prices, session_figures
from tray_app.service.workspace import Workspace


class SessionView(NamedTuple):
    session: Session
    figures: Figures
    route: Route | None
    quote: Quote | None
    is_billed: bool
    is_live: bool
    was_reset: bool


def view_of(workspace: Workspace, session: Session, since: float, is_live: bool) -> SessionView:
    db = workspace.ledger.db
    call = session_figures.latest_call(db, session.key)
    return SessionView(
        session,
        session_figures.figures(db, {session.key: since}),
        prices.routes(db)[call.route] if call else None,
        prices.quote(db, call.quote) if call and call.quote else None,
        bool(call and call.flags & Flag.BILLED),
        is_live,
        since > session.first_at,
    )
