"""How a route is paid for, and which catalogue lists its rates. The data is rates/routes.toml."""

import ipaddress
import re
import tomllib
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from tray_app.domain.prices import LOCAL, METERED, PLAN, UNPRICED
from tray_app.domain.resources import bundled
from tray_app.domain.usage import Route
from tray_app.pricing.table import RateTable

_INTERNAL_SUFFIXES = (".localhost", ".local", ".internal", ".lan", ".home.arpa", ".ts.net")
_CARRIER_NAT = ipaddress.ip_network("100.64.0.0/10")
_CLOSED_MODEL = re.compile(
    r"(^|/|anthropic\.)(claude-|gemini-|grok-[3-9]|(chat)?gpt-[3-9]|o[1-9]($|-))[^/]*$"
)
OLLAMA_CLOUD_SUFFIX = re.compile(r"[:-]cloud$")


class Billing(NamedTuple):
    kind: str
    catalogue: str = ""
    plan_until: float = 0
    """The route was a flat plan before this time."""


def is_private_host(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_INTERNAL_SUFFIXES))
    return address.is_private or address in _CARRIER_NAT


class Routes:
    def __init__(self, table: RateTable) -> None:
        self._table = table
        data = tomllib.loads(bundled("rates", "routes.toml").read_text("utf-8"))
        self._providers: dict[str, dict[str, Any]] = data["providers"]
        self._plan_endpoints: dict[str, str] = data["plan_endpoints"]

    def provider_at(self, host: str) -> str:
        """Hermes' id of the provider that serves a host, if it is a known one."""
        for name, provider in self._providers.items():
            if any(fnmatchcase(host, pattern) for pattern in provider.get("hosts", ())):
                return name
        return ""

    def billing(self, route: Route, has_local_signature: bool = False) -> Billing:
        """`has_local_signature`: an answer on this route was plainly a local runtime's."""
        provider_id, host, model = route.provider.lower(), route.host, route.model.lower()
        provider = self._providers.get(provider_id)
        if provider and provider.get("id_decides"):
            return _billing(provider)
        if provider and not host:
            route = route._replace(endpoint=provider.get("endpoint", ""))
        location = "/".join([route.host, *route.endpoint.split("/")[1:], ""])
        for pattern, catalogue in self._plan_endpoints.items():
            if fnmatchcase(location, pattern):
                return Billing(PLAN, catalogue)
        if known := self.provider_at(host):
            return _billing(self._providers[known])
        if catalogue := self._table.catalogue_at(host):
            return _catalogue_billing(catalogue)
        if is_private_host(host) or (provider and provider.get("kind") == LOCAL):
            if OLLAMA_CLOUD_SUFFIX.search(model):
                return _billing(self._providers["ollama-cloud"])
            if has_local_signature:
                return Billing(LOCAL)
            # A closed model cannot run on the user's hardware: this is a proxy to someone's bill.
            return Billing(UNPRICED if _CLOSED_MODEL.search(model) else LOCAL)
        if provider:
            return _billing(provider)
        if self._table.has_catalogue(provider_id) and provider_id != "local":
            return _catalogue_billing(provider_id)
        return Billing(METERED if route.inferred and not provider_id else UNPRICED)


def _billing(provider: dict[str, Any]) -> Billing:
    until = provider["plan_until"].timestamp() if "plan_until" in provider else 0
    return Billing(provider.get("kind", METERED), provider.get("catalogue", ""), until)


def _catalogue_billing(catalogue: str) -> Billing:
    # A plan's entry in the catalogue holds zeros, which are no list price.
    return Billing(PLAN) if "-plan" in catalogue else Billing(METERED, catalogue)
