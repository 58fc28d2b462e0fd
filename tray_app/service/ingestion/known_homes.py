"""A Hermes home as the collector knows it: its row in the ledger, and its cache setting."""

from collections.abc import Callable
from functools import cache

from tray_app.hermes.config_file import optional_section
from tray_app.hermes.homes import Home
from tray_app.ledger.read import sources
from tray_app.ledger.write import intake
from tray_app.service.workspace import Workspace


def stored_home(workspace: Workspace, home: Home) -> sources.StoredHome:
    """It is added to the ledger when first seen."""
    ledger = workspace.ledger
    if known := sources.stored_homes(ledger.db).get(str(home.path)):
        return known
    with ledger.writing() as transaction:
        intake.home_key(transaction, str(home.path), home.profile)
        transaction.set_meta("watching_since", workspace.now())
    return sources.stored_homes(ledger.db)[str(home.path)]


def long_cache(home: Home) -> Callable[[], bool]:
    """Whether Hermes is set to one-hour cache writes, for calls whose request was not seen."""

    @cache
    def configured() -> bool:
        return optional_section(home, "prompt_caching").get("cache_ttl") == "1h"

    return configured


def absent_homes(workspace: Workspace) -> set[int]:
    """Those that are gone or on another machine. A session met here too is listed here."""
    present = {str(home.path) for home in workspace.homes}
    homes = sources.all_homes(workspace.ledger.db)
    return {home.key for home in homes if home.host or home.path not in present}
