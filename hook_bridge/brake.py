"""Asks the app whether a call may start, while the app's marker says that it may have to refuse.

Whatever goes wrong, the call goes ahead.
"""

from __future__ import annotations

import json
import logging
import os
import socket
import subprocess
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from .memory import process_memory
from .outlet import data_folder, read_endpoint, root_of
from .recorder import Payload, current_home, remember

MARKER = "brake"
COLLECTOR_PATIENCE_S = 2.0
COMMAND_PATIENCE_S = 8.0
FIRST_PAUSE_S = 30.0
LONGEST_PAUSE_S = 900.0
MAX_ANSWER_BYTES = 65_536
# The app learns a session's project from state.db only once Hermes has booked a call there.
NEW_FOR_CALLS = 3


class Pause(NamedTuple):
    """How long a collector or a command that failed is left alone."""

    length_s: float
    until: float


class Brake:
    def __init__(self) -> None:
        self._memory = process_memory()

    def refusal(self, describe_call: Callable[[], Payload]) -> str | None:
        """The app's words, if the call must not start."""
        try:
            home = current_home()
            # A profile that was made while the app was closed has no marker of its own.
            for folder in map(data_folder, filter(None, (home, root_of(home)))):
                if os.path.exists(os.path.join(folder, MARKER)):
                    return self._ask(folder, {**describe_call(), "home": home})
        except Exception as error:  # noqa: BLE001
            _report(error)
        return None

    def _ask(self, folder: str, call: Payload) -> str | None:
        session = call["session"]
        with open(os.path.join(folder, MARKER), "rb") as file:
            marker, owner = json.load(file), os.fstat(file.fileno())
        times_asked = self._memory.asked_about.get(session, 0)
        is_new = times_asked < NEW_FOR_CALLS
        question = {**call, "kind": "may_call", "is_new": is_new}
        answer = None
        if endpoint := read_endpoint(folder):
            answer = self._try(endpoint, lambda: _ask_collector(endpoint, marker["key"], question))
            question["is_collector_stuck"] = endpoint in self._memory.pauses
        if answer is None:
            answer = self._try(repr(marker), lambda: _ask_command(marker, owner, question))
        if answer is None:
            return None
        remember(self._memory.asked_about, session, times_asked + 1)
        refusal = answer["refusal"]
        return refusal if isinstance(refusal, str) and refusal.strip() else None

    def _try(self, whom: object, ask: Callable[[], Payload | None]) -> Payload | None:
        """A restarted collector and a new marker are asked at once: they are someone else."""
        pauses: dict[object, Pause] = self._memory.pauses
        pause = pauses.get(whom)
        if pause and time.monotonic() < pause.until:
            return None
        try:
            answer = ask()
        except (OSError, ValueError, LookupError, TypeError, subprocess.SubprocessError) as error:
            length_s = min(2 * pause.length_s, LONGEST_PAUSE_S) if pause else FIRST_PAUSE_S
            remember(pauses, whom, Pause(length_s=length_s, until=time.monotonic() + length_s))
            _report(error)
            return None
        pauses.pop(whom, None)
        return answer


def _ask_collector(endpoint: tuple[int, bytes], key: str, question: Payload) -> Payload | None:
    """None if no collector of the marker's app listens there any more."""
    port, token = endpoint
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
        client.settimeout(COLLECTOR_PATIENCE_S)
        try:
            client.connect(("127.0.0.1", port))
            client.send(token + b" " + json.dumps(question).encode())
            answer: Payload = json.loads(client.recv(MAX_ANSWER_BYTES))
        except ConnectionError:
            return None
    # Any program can take over a killed collector's port, but none learns the marker's key.
    return answer if answer["key"] == key else None


def _ask_command(marker: Payload, owner: os.stat_result, question: Payload) -> Payload:
    """With the app's own environment: Hermes' holds its keys, its Python and its time zone."""
    as_owner: dict[str, Any] = {}
    if owner.st_uid and os.geteuid() == 0:
        as_owner = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
    done = subprocess.run(
        list(marker["command"]),
        input=json.dumps(question).encode(),
        env=marker["environment"],
        capture_output=True,
        timeout=COMMAND_PATIENCE_S,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        check=True,
        **as_owner,
    )
    return {"refusal": json.loads(done.stdout)["refusal"]}


def _report(error: Exception) -> None:
    logging.getLogger(__name__).warning(
        "hermes-tray could not ask about its limits: %s", type(error).__name__
    )
