"""Model calls: one record for each attempt, and a supplement once Hermes has booked it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from . import answers
from .endpoint import endpoint_of
from .outlet import Outlet
from .prompt_sizes import PromptSizer, Toolset
from .recorder import Payload, Recorder, name_of, remember
from .turns import Turns


class Attempt:
    """One request to a provider, from its start until it is recorded."""

    def __init__(self, key: str, record: Payload, outlet: Outlet, *, is_retry: bool) -> None:
        self.key = key
        self.record = record
        self.outlet = outlet
        self.is_retry = is_retry
        self.toolset = Toolset("", {})
        self.number: int | None = None
        self.started_at = self.stream_opened_at = time.time()
        self.started_clock = time.perf_counter()
        self.first_token_at: float | None = None
        self.streamed_chars = 0
        self.reported_at = 0.0

    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self.started_clock) * 1000, 1)

    def duration_ms(self, payload: Payload) -> float | None:
        """Hermes' own figure, unless it spans earlier attempts and the waits between them."""
        if self.is_retry or payload.get("api_duration") is None:
            return None
        return round(float(payload["api_duration"]) * 1000, 1)

    def first_chunk_ms(self, payload: Payload) -> float | None:
        first_chunk_at = payload.get("first_chunk_at")
        if first_chunk_at is None or first_chunk_at < self.started_at:
            return None
        return round(float(first_chunk_at - self.started_at) * 1000, 1)


class Calls:
    ignore_auxiliary = False
    """Set in a process whose only side calls are our own, which `commands` records itself."""

    def __init__(self, recorder: Recorder, turns: Turns) -> None:
        self._recorder = recorder
        self._turns = turns
        self._sizer = PromptSizer()
        self.running: dict[str, Attempt] = {}
        self._ended: dict[str, Attempt] = {}

    def llm_execution(self, request: Any, next_call: Callable[[Any], Any], **context: Any) -> Any:
        """The middleware. Anything but the provider's own result would make Hermes pay again."""
        guard, session = self._recorder.guard, name_of(context.get("session_id"))
        attempt = guard(session, self.start, context, request)
        try:
            response = next_call(request)
        except BaseException as error:
            if attempt:
                guard(session, self._raised, attempt, error)
            raise
        if attempt:
            guard(session, self._answered, attempt, response)
        return response

    def key(self, payload: Payload) -> str:
        return name_of(payload.get("api_request_id")) or name_of(payload.get("session_id"))

    def start(self, payload: Payload, request: Payload | None, key: str = "") -> Attempt:
        key = key or self.key(payload)
        session = name_of(payload.get("session_id"))
        record = {
            "kind": "call",
            "session": session,
            "source": name_of(payload.get("platform")),
            "purpose": name_of(payload.get("aux_task")) or self._turns.purpose(payload),
            "step": int(payload.get("api_call_count") or 0),
            "model": name_of(payload.get("model")),
            "provider": name_of(payload.get("provider")),
            "endpoint": endpoint_of(str(payload.get("base_url") or "")),
            "api": name_of(payload.get("api_mode")),
        }
        outlet = self._recorder.outlet()
        earlier = self._ended.pop(key, None)
        is_retry = earlier is not None and earlier.record["step"] == record["step"]
        # Guarded apart, so that a request of an unknown shape costs its sizes and not its count.
        sized = request and self._recorder.guard(session, self._sizer.measure, request, outlet)
        outlet.notify({"kind": "call_start", "session": session, "purpose": record["purpose"]})
        attempt = Attempt(key, record, outlet, is_retry=is_retry)
        if sized:
            record["prompt"], attempt.toolset, record["cache_ttl"] = sized
        return remember(self.running, key, attempt)

    def finish(self, attempt: Attempt, fields: Payload, tools: list[Any] | None = None) -> None:
        self.running.pop(attempt.key, None)
        record = attempt.record
        record.update({"at": time.time(), "duration_ms": attempt.elapsed_ms(), **fields})
        if attempt.first_token_at is not None:
            record["ttft_ms"] = round((attempt.first_token_at - attempt.stream_opened_at) * 1000, 1)
        event = {"purpose": record["purpose"], "outcome": record["outcome"]}
        if tools:
            event["tool"] = tools[0] if tools[0] in attempt.toolset.sizes else ""
        if not record.get("booked"):
            remember(self._ended, attempt.key, attempt)
        attempt.number = self._recorder.write(record, event)

    def _answered(self, attempt: Attempt, response: Any) -> None:
        fields = {
            "outcome": "cut" if answers.was_cut(response) else "ok",
            "reported": answers.provider_usage(response),
        }
        self.finish(attempt, fields, answers.requested_tools(response))

    def _raised(self, attempt: Attempt, error: BaseException) -> None:
        original = getattr(error, "original", error)
        if limits := answers.rate_limits(getattr(original, "response", None)):
            attempt.record["limits"] = limits
        interrupted = isinstance(original, InterruptedError) or not isinstance(original, Exception)
        self.finish(attempt, failure(getattr(original, "status_code", None), interrupted))

    def booked(self, payload: Payload) -> None:
        """`post_api_request` beside the middleware: add what only this hook has."""
        attempt = self._ended.pop(self.key(payload), None)
        if attempt is None or attempt.record["outcome"] not in ("ok", "cut"):
            # The middleware did not see this answer, or failed on it.
            self.finish_from_hook(self.running.get(self.key(payload)), payload)
        elif attempt.number is not None:
            supplement = {
                "kind": "supplement",
                "at": attempt.record["at"],
                "session": attempt.record["session"],
                "call": attempt.number,
                "usage": answers.hermes_usage(payload.get("usage")),
                "duration_ms": attempt.duration_ms(payload),
                "ttft_ms": attempt.first_chunk_ms(payload),
            }
            self._recorder.write(supplement)
        else:
            self.finish_from_hook(attempt, payload)

    def finish_from_hook(self, attempt: Attempt | None, payload: Payload) -> None:
        """Record a call from a hook's payload. Without an attempt, its start went unseen."""
        if attempt is None:
            attempt = self.start(payload, None)
            attempt.started_at = float(payload.get("started_at") or attempt.started_at)
            fields: Payload = {"duration_ms": attempt.duration_ms(payload)}
        else:
            fields = {"duration_ms": attempt.duration_ms(payload) or attempt.elapsed_ms()}
        if payload.get("error") or payload.get("error_type"):
            fields |= failure(payload.get("status_code"), False)
        else:
            usage = answers.hermes_usage(payload.get("usage"))
            ttft_ms = attempt.first_chunk_ms(payload)
            fields |= {"outcome": "ok", "booked": True, "usage": usage, "ttft_ms": ttft_ms}
        self.finish(attempt, fields, [""] if payload.get("assistant_tool_call_count") else None)

    def auxiliary_started(self, payload: Payload) -> None:
        if self.ignore_auxiliary:
            return
        self.start(_as_auxiliary(payload), None, self._auxiliary_key(payload))

    def auxiliary_finished(self, payload: Payload) -> None:
        if self.ignore_auxiliary:
            return
        attempt = self.running.get(self._auxiliary_key(payload))
        self.finish_from_hook(attempt, _as_auxiliary(payload))

    def _auxiliary_key(self, payload: Payload) -> str:
        return f"{name_of(payload.get('aux_task'))}:{self.key(payload)}"


def _as_auxiliary(payload: Payload) -> Payload:
    return {**payload, "aux_task": payload.get("aux_task") or "auxiliary"}


def failure(status_code: object, interrupted: bool) -> Payload:
    status = status_code if isinstance(status_code, int) else None
    return {"outcome": "interrupted" if interrupted else "error", "http_status": status}
