"""`hermes hermes-tray ask|quota`: what the app asks of Hermes, so that it needs no key of its own.

The request is JSON on standard input. The answer is the line of output that begins with ANSWER.
"""

from __future__ import annotations

import json
import sys
from typing import Any

from .question import Question
from .quota import ask_accounts
from .recorder import Recorder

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
                answer = ask_accounts(request)
        except Exception as error:  # noqa: BLE001
            # The error's own text can quote a key or the request.
            status = getattr(error, "status_code", None)
            detail = f", HTTP {status}" if isinstance(status, int) else ""
            answer = {"error": type(error).__name__ + detail}
        print("\n" + ANSWER + json.dumps(answer), flush=True)
