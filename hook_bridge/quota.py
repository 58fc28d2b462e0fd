"""Has Hermes ask providers what is left. It runs in a process of its own, never in a turn."""

from __future__ import annotations

import hashlib
import importlib
import logging
import re
from typing import Any

from .recorder import Payload, name_of

FULL = 100
ANTHROPIC_USAGE = "https://api.anthropic.com/api/oauth/usage"
ANTHROPIC_WINDOWS = {
    "Current session": "five_hour",
    "Current week": "seven_day",
    "Opus week": "seven_day_opus",
    "Sonnet week": "seven_day_sonnet",
}


class StatusListener(logging.Handler):
    """Hermes does not say why a question failed, but httpx logs each answer's status."""

    failure = ""

    def emit(self, record: logging.LogRecord) -> None:
        if refusal := re.search(r'"HTTP/\S+ ([45]\d\d) ', record.getMessage()):
            self.failure = f"HTTP {refusal[1]}"


def ask_account(provider: str, salt: str, known: list[str]) -> Payload:
    """`known` holds the fingerprints of this round, whose `salt` is never stored."""
    usage = importlib.import_module("agent.account_usage")
    answer: Payload = {"provider": provider, "fingerprint": _fingerprint(usage, provider, salt)}
    if answer["fingerprint"] in known:
        return answer
    listener, log = StatusListener(), logging.getLogger("httpx")
    log.setLevel(logging.INFO)
    log.addHandler(listener)
    try:
        found = _nous_usage(usage) if provider == "nous" else usage.fetch_account_usage(provider)
        if found is None:
            return answer | {"failure": listener.failure}
        windows = [_window(window) for window in found.windows]
        if provider == "anthropic" and any(window["used_pct"] == FULL for window in windows):
            _tell_one_percent_from_full(usage, windows)
    except Exception as error:  # noqa: BLE001
        return answer | {"failure": listener.failure or type(error).__name__}
    finally:
        log.removeHandler(listener)
    return answer | {
        "windows": windows,
        "details": [name_of(line) for line in found.details],
        "unavailable": name_of(found.unavailable_reason),
    }


def _fingerprint(usage: Any, provider: str, salt: str) -> str:
    try:
        credential = usage.resolve_runtime_provider(requested=provider).get("api_key")
    except Exception:  # noqa: BLE001
        return ""
    named = f"{salt} {provider} {credential}"
    return hashlib.sha256(named.encode()).hexdigest()[:16] if credential else ""


def _nous_usage(usage: Any) -> Any:
    if not hasattr(usage, "build_nous_credits_snapshot"):
        return None
    portal = importlib.import_module("hermes_cli.nous_account")
    account = portal.get_nous_portal_account_info(force_fresh=True)
    if account.error:
        raise ConnectionError
    return usage.build_nous_credits_snapshot(account)


def _window(window: Any) -> Payload:
    return {
        "label": name_of(window.label),
        "used_pct": None if window.used_percent is None else float(window.used_percent),
        "resets_at": window.reset_at and window.reset_at.timestamp(),
        "detail": name_of(window.detail),
    }


def _tell_one_percent_from_full(usage: Any, windows: list[Payload]) -> None:
    """Anthropic sends whole percentages. Hermes takes 1 for a share, so 1% reads as 100%."""
    token = usage.resolve_anthropic_token().strip()
    headers = {"Authorization": f"Bearer {token}", "anthropic-beta": "oauth-2025-04-20"}
    with usage.httpx.Client(timeout=15) as client:
        sent = client.get(ANTHROPIC_USAGE, headers=headers).raise_for_status().json()
    for window in windows:
        if key := ANTHROPIC_WINDOWS.get(window["label"]):
            window["used_pct"] = sent[key]["utilization"]


def ask_accounts(request: Payload) -> Payload:
    salt, known = request["salt"], request["known"]
    return {"accounts": [ask_account(one, salt, known) for one in request["providers"]]}
