"""`hermes hermes-tray ask|quota`: what the app asks of Hermes, so that it needs no key of its own.

The request is JSON on standard input. The answer is the line of output that begins with ANSWER.
"""

from __future__ import annotations

import importlib
import json
import sys
import time
from typing import Any

from .endpoint import endpoint_of
from .recorder import Payload, Recorder, name_of

ANSWER = "hermes-tray-answer "


class Commands:
    def __init__(self, ctx: Any, recorder: Recorder) -> None:
        self._ctx = ctx
        self._recorder = recorder

    def declare(self, parser: Any) -> None:
        parser.add_argument("request", choices=("ask", "quota"), help="used by Hermes Tray")

    def run(self, arguments: Any) -> None:
        try:
            request = json.loads(sys.stdin.read())
            answer = self._ask(request) if arguments.request == "ask" else self._quota(request)
        except Exception as error:  # noqa: BLE001
            # The error's own text can quote a key or the request.
            status = getattr(error, "status_code", None)
            detail = f", HTTP {status}" if isinstance(status, int) else ""
            answer = {"error": type(error).__name__ + detail}
        print("\n" + ANSWER + json.dumps(answer), flush=True)

    def _ask(self, request: Payload) -> Payload:
        """Nothing else in Hermes records this call."""
        limits = {"max_tokens": request["max_tokens"], "timeout": request["timeout"]}
        started = time.perf_counter()
        result = self._ctx.llm.complete(request["messages"], **limits)
        usage, named = result.usage, name_of(result.provider)
        provider = name_of(request.get("provider")) if named in ("", "auto") else named
        same_route = provider == request.get("provider")
        record = {
            "kind": "call",
            "at": time.time(),
            "purpose": "tray_analysis",
            "model": name_of(result.model),
            "provider": provider,
            "endpoint": endpoint_of(request.get("base_url") or "") if same_route else "",
            "outcome": "ok",
            "duration_ms": 1000 * (time.perf_counter() - started),
            "reported": {
                "prompt": usage.input_tokens,
                "completion": usage.output_tokens,
                "cached": usage.cache_read_tokens,
                "written": usage.cache_write_tokens,
            },
        }
        self._recorder.guard("", self._recorder.write, record)
        return {"text": result.text or "", "tokens": usage.input_tokens + usage.output_tokens}

    def _quota(self, request: Payload) -> Payload:
        fetch = importlib.import_module("agent.account_usage").fetch_account_usage
        windows = [
            {
                "provider": provider,
                "name": name_of(window.label),
                "used_pct": window.used_percent,
                "resets_at": window.reset_at and window.reset_at.timestamp(),
            }
            for provider in request["providers"]
            for window in getattr(fetch(provider), "windows", ())
        ]
        return {"windows": windows}
