"""`hermes hermes-tray ask|quota`: what the app asks of Hermes, so that it needs no key of its own.

The request is JSON on standard input. The answer is the line of output that begins with ANSWER.
"""

from __future__ import annotations

import importlib
import json
import sys
from typing import Any

from .question import Question
from .recorder import Payload, Recorder, name_of

ANSWER = "hermes-tray-answer "


class Commands:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def declare(self, parser: Any) -> None:
        parser.add_argument("request", choices=("ask", "quota"), help="used by Hermes Tray")

    def run(self, arguments: Any) -> None:
        try:
            request = json.loads(sys.stdin.read())
            if arguments.request == "ask":
                answer = Question(self._recorder, request).ask()
            else:
                answer = self._quota(request)
        except Exception as error:  # noqa: BLE001
            # The error's own text can quote a key or the request.
            status = getattr(error, "status_code", None)
            detail = f", HTTP {status}" if isinstance(status, int) else ""
            answer = {"error": type(error).__name__ + detail}
        print("\n" + ANSWER + json.dumps(answer), flush=True)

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
