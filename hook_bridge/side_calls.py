"""Calls outside the main loop (titles, compression, vision), on releases with hooks for them."""

from __future__ import annotations

import re

from .calls import MESSAGES, Calls, drops_cache_counts, route_of
from .mixtures import AGGREGATOR, MEMBER, Mixtures
from .recorder import Payload, Recorder, name_of, remember
from .turns import TITLE

# What Hermes calls a plugin's own request, which it books nowhere.
UNNAMED_TASK = "unknown"
MESSAGES_URL = re.compile(r"//api\.anthropic\.com|//api\.kimi\.com/coding|/anthropic(/v1)?/?$")


class SideCalls:
    def __init__(self, recorder: Recorder, calls: Calls, mixtures: Mixtures) -> None:
        self._recorded_early = recorder.memory.recorded_early
        self._last_main = recorder.memory.last_main
        self._calls = calls
        self._mixtures = mixtures

    def started(self, payload: Payload) -> None:
        payload = self._completed(payload)
        if not self._is_recorded_elsewhere(payload):
            self._calls.start(payload, None, self._key(payload))

    def finished(self, payload: Payload) -> None:
        payload = self._completed(payload)
        if self._is_recorded_elsewhere(payload):
            return
        if early := self._recorded_early.pop(self._key(payload), None):
            self._calls.supplement(early, payload)
            return
        task = payload["aux_task"]
        is_booked = _is_booked(name_of(payload.get("session_id")), task)
        is_partial = drops_cache_counts(route_of(payload), payload.get("usage"))
        attempt = self._calls.running.get(self._key(payload))
        self._calls.finish_from_hook(attempt, payload, booked=is_booked, is_partial=is_partial)
        if task == MEMBER:
            self._mixtures.member_recorded(payload)

    def session_closed(self, payload: Payload) -> None:
        """The process may be killed next. If it is not, the usage follows in a supplement."""
        session = name_of(payload.get("session_id"))
        for key, attempt in self._calls.running.copy().items():
            record = attempt.record
            if session and record["session"] == session and record["purpose"] == TITLE:
                is_partial = drops_cache_counts(record)
                fields = {"outcome": "ok", "duration_ms": None, "is_partial": is_partial}
                self._calls.finish(attempt, fields)
                if attempt.number is not None:
                    remember(self._recorded_early, key, attempt)

    def _completed(self, payload: Payload) -> Payload:
        """With a task, and the API on the wire: Hermes names the one that its adapter imitates."""
        completed = {**payload, "aux_task": payload.get("aux_task") or UNNAMED_TASK}
        main = self._last_main.get(name_of(payload.get("session_id")))
        endpoint = route_of(payload)["endpoint"]
        is_main_server = main and main.record["endpoint"] == endpoint
        is_like_main = main and is_main_server and main.record["api"] == MESSAGES
        if is_like_main or MESSAGES_URL.search(str(payload.get("base_url"))):
            completed["api_mode"] = MESSAGES
        return completed

    def _is_recorded_elsewhere(self, payload: Payload) -> bool:
        return payload["aux_task"] == AGGREGATOR and self._mixtures.route_aggregator(payload)

    def _key(self, payload: Payload) -> str:
        return f"{name_of(payload.get('aux_task'))}:{self._calls.key(payload)}"


def _is_booked(session: str, task: str) -> bool:
    # An aggregator that gets here is not the turn's acting model.
    return bool(session) and task not in (UNNAMED_TASK, AGGREGATOR)
