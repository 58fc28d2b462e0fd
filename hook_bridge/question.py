"""The app's own question to the user's model: one request, limited in length and time, and booked.

It takes Hermes' client and not `ctx.llm`, which drops the limit on the answer for most providers,
sends again after a time-out and falls back to other providers, all out of a plugin's sight.
"""

from __future__ import annotations

import importlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from . import answers
from .endpoint import endpoint_of
from .recorder import Payload, Recorder, name_of

BAD_REQUEST = 400
# Gateways answer so when they give up waiting; the model behind them goes on, and bills.
TIME_OUT_STATUSES = (408, 504, 524)
NEVER_SENT = ("ConnectError", "ConnectTimeout", "EndpointConnectionError", "NoCredentialsError")


class NoModelConfiguredError(Exception):
    pass


class Question:
    def __init__(self, recorder: Recorder, request: Payload) -> None:
        self._recorder = recorder
        self._request = request
        # This process serves one question, so turning resends off here touches no turn.
        os.environ["AWS_MAX_ATTEMPTS"] = "1"
        self._hermes = importlib.import_module("agent.auxiliary_client")
        self._client, self._model = self._hermes.get_text_auxiliary_client()
        if self._client is None:
            raise NoModelConfiguredError
        getattr(self._client, "_real_client", self._client).max_retries = 0

    def ask(self) -> Payload:
        most = self._request["max_tokens"]
        limit = self._hermes.auxiliary_max_tokens_param(most)
        try:
            return self._attempt(limit)
        except Exception as error:
            # OpenAI's reasoning models know the limit by another name. A refusal uses no tokens.
            is_refused = getattr(error, "status_code", None) == BAD_REQUEST
            if is_refused and "max_tokens" in limit and "max_completion_tokens" in str(error):
                return self._attempt({"max_completion_tokens": most})
            raise

    def _attempt(self, limit: Payload) -> Payload:
        # The app ends this process at the deadline, and the attempt must be booked by then.
        timeout_s = min(self._request["timeout"], self._request.get("deadline", 1e18) - time.time())
        if timeout_s <= 0:
            raise TimeoutError
        sent = {"model": self._model, "messages": self._request["messages"], **limit}
        if extra_body := self._hermes.get_auxiliary_extra_body():
            sent["extra_body"] = extra_body
        create, started = self._client.chat.completions.create, time.perf_counter()
        result: Payload = {"outcome": "interrupted"}
        try:
            response = _within(timeout_s, lambda: create(**sent, timeout=timeout_s))
            result = {"outcome": "cut" if answers.was_cut(response) else "ok"}
            result["answer"] = answers.copy_of(response, sent)
            result["usage"] = _usage(response)
        except Exception as error:
            result |= _refusal(error)
            raise
        finally:
            self._book({**result, "duration_ms": 1000 * (time.perf_counter() - started)})
        text = response.choices[0].message.content if response.choices else ""
        return {"text": text if isinstance(text, str) else "", "tokens": _tokens(response, result)}

    def _book(self, result: Payload) -> None:
        resolved = name_of(getattr(self._client, "_hermes_aux_effective_provider", ""))
        record = {
            "kind": "call",
            "at": time.time(),
            "purpose": "tray_analysis",
            "model": name_of(self._model),
            "provider": resolved or name_of(self._request.get("provider")),
            "endpoint": endpoint_of(str(getattr(self._client, "base_url", ""))),
            "booked": False,
        }
        self._recorder.guard("", self._recorder.write, record | result)


def _within(timeout_s: float, send: Callable[[], Any]) -> Any:
    """A client's own time-out is for each read, so an answer that trickles in would outlast it."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(send())
        except Exception as error:  # noqa: BLE001
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future.result(timeout_s)


def _refusal(error: Exception) -> Payload:
    """Empty unless it is sure that the provider did no work."""
    status = getattr(error, "status_code", None)
    if isinstance(status, int) and status not in TIME_OUT_STATUSES:
        return {"outcome": "error", "http_status": status}
    return {"outcome": "error"} if type(error.__cause__ or error).__name__ in NEVER_SENT else {}


def _usage(response: Any) -> list[int] | None:
    if not getattr(response, "usage", None):
        return None
    normalize = importlib.import_module("agent.usage_pricing").normalize_usage
    return answers.hermes_usage(vars(normalize(response.usage, api_mode="chat_completions")))


def _tokens(response: Any, result: Payload) -> int:
    """Some providers count reasoning in the total alone."""
    counts = dict(zip(answers.HERMES_USAGE_KEYS, result["usage"] or (), strict=False))
    counted = sum(count for key, count in counts.items() if key != "reasoning")
    return max(counted, getattr(getattr(response, "usage", None), "total_tokens", 0) or 0)
