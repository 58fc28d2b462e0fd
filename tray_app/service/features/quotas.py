"""Plan quota from Hermes' own account-usage call. The app reads no credentials."""

from tray_app.domain.quotas import Quota
from tray_app.ledger import quotas
from tray_app.ledger.read import prices
from tray_app.service.features.connection.connection import ask_bridge
from tray_app.service.workspace import Workspace

ASKABLE = ("openai-codex", "anthropic", "openrouter")
TIMEOUT_S = 45


def refresh_quotas(workspace: Workspace) -> None:
    """Asks only about providers that were used this week."""
    db = workspace.ledger.db
    routes = prices.routes(db)
    used = {routes[key].provider for key in prices.route_totals(db, workspace.days("7d"))}
    if providers := [provider for provider in ASKABLE if provider in used]:
        windows = ask_bridge(workspace, "quota", {"providers": providers}, TIMEOUT_S)["windows"]
        with workspace.ledger.writing() as transaction:
            found = [Quota(**window, remaining=None, at=workspace.now()) for window in windows]
            quotas.save_quotas(transaction, found)
