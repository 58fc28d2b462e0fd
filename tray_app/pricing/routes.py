"""How a route is paid for, and which catalogue lists its rates. The data is rates/routes.toml."""

import ipaddress
import re
import tomllib
from fnmatch import fnmatchcase
from functools import cache, lru_cache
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
# Names that only a maker's paid service uses, in families that also have open weights.
_SERVICE_NAME = re.compile(
    r"deepseek-(chat|reasoner)$|qwen.*-(max|plus|flash|turbo)\b|.*stral.*-latest$|kimi-for-coding"
)
# OpenRouter's choice of a host, and Hermes' names for a larger context window.
ROUTING_SUFFIX = re.compile(r"(:(floor|nitro|exacto|online)|\[1m\]|-900k)+$")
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


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(bundled("rates", "routes.toml").read_text("utf-8"))


@lru_cache(maxsize=1024)
def provider_at(host: str) -> str:
    """Hermes' id of the provider that serves a host, if it is a known one."""
    for name, provider in _data()["providers"].items():
        if any(fnmatchcase(host, pattern) for pattern in provider.get("hosts", ())):
            return str(name)
    return ""


def catalogue_listed_at(host: str) -> str:
    """The catalogue that a host's own list of models is, if that list holds rates."""
    provider = _data()["providers"].get(provider_at(host), {})
    return str(provider["catalogue"]) if provider.get("lists_rates") else ""


def public_list_of(route: Route) -> str:
    """The URL at which the route's provider lists its rates for anyone, if it does."""
    name = provider_at(route.host) if route.host else route.provider.lower()
    return str(_data()["providers"].get(name, {}).get("public_list", ""))


@lru_cache(maxsize=4096)
def possible_kinds(route: Route) -> tuple[str, ...]:
    """The ways in which a route may be paid for. Empty where its id, address or model tells."""
    provider_id = route.provider.lower()
    provider = _data()["providers"].get(provider_id, {})
    if is_private_host(route.host) and not provider.get("id_decides"):
        is_known = OLLAMA_CLOUD_SUFFIX.search(route.model.lower()) or _looks_local(route)
        return () if is_known else (LOCAL, METERED, PLAN)
    is_at_home = (
        not route.host or provider.get("id_decides") or provider_at(route.host) == provider_id
    )
    return (METERED, PLAN) if provider.get("may_be_plan") and is_at_home else ()


def _looks_local(route: Route) -> bool:
    local, model, provider_id = _data()["local"], route.model.lower(), route.provider.lower()
    if _CLOSED_MODEL.search(model):
        return False
    address = route.endpoint.partition("/")[0]

    def has_port_among(ports: list[int]) -> bool:
        return address.endswith(tuple(f":{port}" for port in ports))

    provider_name = provider_id.removeprefix("custom:")
    if provider_name in local["runtimes"] or has_port_among(local["own_ports"]):
        return True
    *prefixes, name = model.split("/")
    names_paid_host = not {provider_name, *prefixes[:1]}.isdisjoint(local["paid_hosts"])
    if names_paid_host or _SERVICE_NAME.match(name) or ROUTING_SUFFIX.search(name):
        return False
    has_open_weights = name.startswith(tuple(local["open_weights"])) or name.endswith(".gguf")
    return has_open_weights or has_port_among(local["common_ports"])


class Routes:
    def __init__(self, table: RateTable) -> None:
        self._table = table
        self._providers: dict[str, dict[str, Any]] = _data()["providers"]
        self._plan_endpoints: dict[str, str] = _data()["plan_endpoints"]

    def provider_at(self, host: str) -> str:
        return provider_at(host)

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
        if known := provider_at(host):
            return _billing(self._providers[known])
        if catalogue := self._table.catalogue_at(host):
            return _catalogue_billing(catalogue)
        is_runtime = not host and provider_id in _data()["local"]["runtimes"]
        if is_private_host(host) or is_runtime or (provider and provider.get("kind") == LOCAL):
            if OLLAMA_CLOUD_SUFFIX.search(model):
                return _billing(self._providers["ollama-cloud"])
            # Without evidence, a private address may be a proxy to someone's bill.
            return Billing(LOCAL if has_local_signature or _looks_local(route) else UNPRICED)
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
