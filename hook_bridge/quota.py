"""Has Hermes ask providers what is left. It runs in a process of its own, never in a turn."""

from __future__ import annotations

import hashlib
import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .recorder import Payload, name_of

USAGE_PATHS = ("/usage", "/credits")
ANTHROPIC_WINDOWS = {
    "Current session": "five_hour",
    "Current week": "seven_day",
    "Opus week": "seven_day_opus",
    "Sonnet week": "seven_day_sonnet",
}


class AlreadyAsked(Exception):
    """Another profile has the same credential."""


class AccountQuestion:
    """`known` holds the fingerprints of this round, whose `salt` is never stored."""

    def __init__(self, provider: str, salt: str, known: list[str]) -> None:
        self._provider, self._salt, self._known = provider, salt, known
        self._answer: Payload = {"provider": provider}
        self._response: Any = None

    def ask(self) -> Payload:
        usage = importlib.import_module("agent.account_usage")
        try:
            with self._watching():
                if self._provider == "nous":
                    snapshot = self._nous_snapshot(usage)
                else:
                    snapshot = usage.fetch_account_usage(self._provider)
            if snapshot is not None:
                self._answer.update(
                    windows=[self._window(window) for window in snapshot.windows],
                    details=[name_of(line) for line in snapshot.details],
                    unavailable=name_of(snapshot.unavailable_reason),
                    failure="",
                )
        except Exception as error:  # noqa: BLE001
            self._answer["failure"] = type(error).__name__
        return self._answer

    def _nous_snapshot(self, usage: Any) -> Any:
        if not hasattr(usage, "build_nous_credits_snapshot"):
            return None
        portal = importlib.import_module("hermes_cli.nous_account")
        login = importlib.import_module("hermes_cli.auth").get_provider_auth_state("nous") or {}
        if login.get("access_token"):
            self._note_credential(login["access_token"])
        account = portal.get_nous_portal_account_info(force_fresh=True)
        if account.error:
            self._answer["failure"] = "Nous Portal"
        return usage.build_nous_credits_snapshot(account)

    def _window(self, window: Any) -> Payload:
        used_pct = window.used_percent
        if self._provider == "anthropic" and self._response and window.label in ANTHROPIC_WINDOWS:
            # Anthropic sends percentages. Hermes takes any up to 1 for a share, so 1% reads 100%.
            used_pct = self._response.json()[ANTHROPIC_WINDOWS[window.label]]["utilization"]
        return {
            "label": name_of(window.label),
            "used_pct": None if used_pct is None else float(used_pct),
            "resets_at": window.reset_at and window.reset_at.timestamp(),
            "detail": name_of(window.detail),
        }

    def _note_credential(self, credential: str) -> None:
        fingerprint = hashlib.sha256(f"{self._salt} {credential}".encode()).hexdigest()[:16]
        self._answer["fingerprint"] = fingerprint
        if fingerprint in self._known:
            raise AlreadyAsked

    @contextmanager
    def _watching(self) -> Iterator[None]:
        """Hermes says neither whose account it asks about nor why it failed; its request does."""
        client = importlib.import_module("httpx").Client
        send = client.send

        def watched(sender: Any, request: Any, **options: Any) -> Any:
            if not request.url.path.endswith(USAGE_PATHS):
                return send(sender, request, **options)
            self._note_credential(f"{request.url} {request.headers.get('authorization')}")
            try:
                self._response = response = send(sender, request, **options)
            except Exception as error:
                self._answer["failure"] = type(error).__name__
                raise
            self._answer["failure"] = f"HTTP {response.status_code}"
            return response

        client.send = watched
        try:
            yield
        finally:
            client.send = send


def ask_accounts(request: Payload) -> Payload:
    salt, known = request["salt"], request["known"]
    return {"accounts": [AccountQuestion(one, salt, known).ask() for one in request["providers"]]}
