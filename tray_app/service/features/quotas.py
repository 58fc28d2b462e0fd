"""Plan quota from Hermes' own account-usage call. The app reads no credentials."""

import json
import os
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.domain.quotas import Quota, QuotaProblem
from tray_app.hermes.account_usage import ASKABLE_ON_ANY_RELEASE, AccountUsage, quotas_of
from tray_app.hermes.config_file import optional_section
from tray_app.hermes.homes import DEFAULT_PROFILE, Home
from tray_app.ledger import quotas
from tray_app.ledger.read import session_list
from tray_app.service.features.connection.connection import ask_bridge, connected_homes
from tray_app.service.recovery import explain
from tray_app.service.workspace import Workspace
from tray_app.system import settings

WITHOUT_ACCOUNT = {"", "auto", "custom", "local", "lmstudio", "ollama", "llamacpp", "vllm"}
TIMEOUT_S = 30
IN_USE_GAP_S, IDLE_GAP_S = 300, 3600
ASKED_AT, PROBLEMS = "quota_asked_at", "quota_problems"


class Asking(NamedTuple):
    """How the asking stands, which tells the user's next step."""

    is_allowed: bool
    is_connected: bool
    has_asked: bool
    problems: Sequence[QuotaProblem]


def asking(workspace: Workspace) -> Asking:
    stored = workspace.ledger.meta(PROBLEMS)
    return Asking(
        is_allowed=workspace.settings[settings.ASK_QUOTA],
        is_connected=bool(connected_homes(workspace)),
        has_asked=stored is not None,
        problems=[QuotaProblem(**problem) for problem in json.loads(stored or "[]")],
    )


def is_time_to_ask(workspace: Workspace) -> bool:
    if not workspace.settings[settings.ASK_QUOTA] or workspace.is_demo:
        return False
    db, now = workspace.ledger.db, workspace.now()
    asked_at: float = workspace.ledger.meta(ASKED_AT) or 0
    # The clock may have been set back.
    if (waited_s := abs(now - asked_at)) < IN_USE_GAP_S:
        return False
    latest = session_list.latest_session(db)
    was_used = latest is not None and latest.last_at > asked_at
    resets = (quota.resets_at for quota in quotas.stored_quotas(db) if not quota.is_rate_limit)
    has_reset = any(reset and asked_at < reset <= now for reset in resets)
    return (was_used or has_reset or waited_s >= IDLE_GAP_S) and bool(connected_homes(workspace))


def refresh_quotas(workspace: Workspace) -> None:
    """Asks each connected profile about its own provider and those that it used this week."""
    homes = connected_homes(workspace)
    if not homes:
        raise TrayError(_("This needs an up-to-date bridge; connect first."))
    with workspace.ledger.writing() as transaction:
        transaction.set_meta(ASKED_AT, workspace.now())
    used = quotas.providers_by_home(workspace.ledger.db, workspace.days("7d"))
    questions = _Round(workspace)
    for home in sorted(homes, key=lambda home: home.profile != DEFAULT_PROFILE):
        questions.ask(home, used.get(str(home.path), set()))
    with workspace.ledger.writing() as transaction:
        transaction.set_meta(PROBLEMS, json.dumps([one._asdict() for one in questions.problems]))


class _Round:
    """Asks about each account once, however many profiles share it."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._salt = os.urandom(16).hex()
        self._fingerprints: list[str] = []
        self._accounts: set[str] = set()
        self.problems: list[QuotaProblem] = []

    def ask(self, home: Home, used: set[str]) -> None:
        workspace, account = self._workspace, self._account(home)
        try:
            configured = str(optional_section(home, "model").get("provider") or "").lower()
            named = {configured, *used} - WITHOUT_ACCOUNT
            providers = sorted(name for name in named if not name.startswith("custom:"))
            if not providers:
                return
            request = {"providers": providers, "salt": self._salt, "known": self._fingerprints}
            answer = ask_bridge(workspace, "quota", request, TIMEOUT_S * len(providers), home)
            usages = msgspec.convert(answer["accounts"], list[AccountUsage])
        except (TrayError, OSError) as error:
            text = explain(workspace, error)
            self.problems.append(QuotaProblem(provider="", account=account, text=text))
            return
        for usage in usages:
            self._take(usage, account)

    def _account(self, home: Home) -> str:
        """Two Hermes folders can have profiles of one name."""
        account = "" if home.profile == DEFAULT_PROFILE else home.profile
        if account in self._accounts:
            account = f"{home.profile} {len(self._accounts) + 1}"
        self._accounts.add(account)
        return account

    def _take(self, usage: AccountUsage, account: str) -> None:
        if usage.fingerprint in self._fingerprints:
            self._replace(usage.provider, account, [])
            return
        if usage.fingerprint:
            self._fingerprints.append(usage.fingerprint)
        found = quotas_of(usage, account, self._workspace.now())
        if found:
            self._replace(usage.provider, account, found)
        if text := _problem(usage):
            self.problems.append(QuotaProblem(provider=usage.provider, account=account, text=text))

    def _replace(self, provider: str, account: str, found: Sequence[Quota]) -> None:
        """A window that is no longer reported goes. The key's use is history, and stays."""
        names = {quota.name for quota in found}
        with self._workspace.ledger.writing() as transaction:
            gone = [
                quota
                for quota in quotas.stored_quotas(transaction.db)
                if (quota.provider, quota.account) == (provider, account)
                and quota.name not in names
                and not quota.is_from_header
                and quota.spent is None
            ]
            quotas.remove_quotas(transaction, gone)
            quotas.save_quotas(transaction, found)


def _problem(usage: AccountUsage) -> str:
    if usage.failure:
        return _("The provider could not be asked ({cause}).").format(cause=usage.failure)
    is_silent = not (usage.windows or usage.details or usage.unavailable)
    if is_silent and usage.provider in ASKABLE_ON_ANY_RELEASE:
        return _("Hermes reported nothing. Check the network and “hermes auth”.")
    return usage.unavailable
