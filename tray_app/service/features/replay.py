"""The replay lab."""

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.replay.change import Change
from tray_app.domain.replay.replayed import Replayed
from tray_app.domain.scope import Scope
from tray_app.domain.tokens.categories import name_in
from tray_app.domain.usage import Route
from tray_app.ledger.read import prices
from tray_app.service.features.tokens.replayed_calls import replay_calls
from tray_app.service.ingestion.bookkeeper import Pricers
from tray_app.service.workspace import Workspace

MAIN_PROVIDERS = {"anthropic", "deepseek", "gemini", "nous", "openai-api", "openrouter", "xai"}


def replay(workspace: Workspace, scope: Scope, change: Change) -> Replayed:
    replayed = replay_calls(workspace, scope, change)
    if unknown := change.without - replayed.before.parts.keys():
        name = name_in(min(unknown))
        raise WrongInputError(_("No call in this range offered “{name}”.").format(name=name))
    return replayed


def model_choices(workspace: Workspace, provider: str = "") -> list[str]:
    """Those that have been used, then all that their providers, or this one, have a rate for."""
    pricer = Pricers(workspace).current()
    routes = [
        route
        for route in prices.routes(workspace.ledger.db).values()
        if provider in ("", route.provider)
    ]
    asked = [*routes, Route(provider, "", "")] if provider else routes
    catalogues = {pricer.routes.billing(route).catalogue for route in asked}
    listed = (model for catalogue in catalogues for model in pricer.table.models_of(catalogue))
    used = sorted({route.model for route in routes if route.model})
    return list(dict.fromkeys([*used, *sorted(listed)]))


def provider_choices(workspace: Workspace) -> list[str]:
    used = {route.provider for route in prices.routes(workspace.ledger.db).values()}
    return sorted(filter(None, used | MAIN_PROVIDERS))
