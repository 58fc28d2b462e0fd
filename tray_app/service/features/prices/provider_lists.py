"""Downloads the rates that a provider in use lists for anyone."""

import json
import ssl
import urllib.request
from http.client import HTTPException
from urllib.parse import urlsplit

import truststore

from tray_app import __version__
from tray_app.domain.i18n import _
from tray_app.ledger.read import prices as stored
from tray_app.pricing.compile_table import MAX_CATALOGUE_BYTES
from tray_app.pricing.live_catalogues import listed_tier
from tray_app.pricing.routes import public_list_of
from tray_app.service.ingestion.backlog import lists_folder
from tray_app.service.workspace import Workspace
from tray_app.system.files import save_atomically

TIMEOUT_S = 30


def download(url: str) -> bytes:
    request = urllib.request.Request(url, headers={"User-Agent": f"hermes-tray/{__version__}"})
    # The system's certificates: a frozen Python on a Mac has none of its own.
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with urllib.request.urlopen(request, timeout=TIMEOUT_S, context=context) as response:
        return bytes(response.read(MAX_CATALOGUE_BYTES))


def update_provider_lists(workspace: Workspace) -> list[str]:
    """Returns a sentence for each list that could not be had. Its earlier copy stays."""
    urls = set(map(public_list_of, stored.routes(workspace.ledger.db).values())) - {""}
    problems = []
    for url in sorted(urls):
        host = urlsplit(url).hostname
        try:
            models = _priced_models(download(url))
        except (OSError, HTTPException, ValueError) as error:
            message = _("The rates of {host} could not be downloaded ({cause}).")
            problems.append(message.format(host=host, cause=getattr(error, "reason", error)))
            continue
        folder = lists_folder(workspace)
        folder.mkdir(parents=True, exist_ok=True)
        save_atomically(folder / f"{host}.json", json.dumps({url: {"models": models}}).encode())
    return problems


def _priced_models(data: bytes) -> dict[str, object]:
    try:
        listed = filter(listed_tier, json.loads(data)["data"])
        models: dict[str, object] = {m["id"]: {"pricing": m["pricing"]} for m in listed}
    except (LookupError, TypeError, ValueError, RecursionError):
        models = {}
    if not models:
        raise ValueError(_("the answer lists no rates"))
    return models
