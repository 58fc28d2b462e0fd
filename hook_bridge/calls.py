"""Model calls: one record for each attempt, and a supplement once Hermes has booked it."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import answers, features, refusals
from .brake import Brake
from .endpoint import endpoint_of
from .outlet import Outlet
from .prompt_sizes import PromptSizer, Toolset
from .recorder import Payload, Recorder, name_of, remember
from .turns import MAIN, REVIEW, Turns

MIXTURE = "moa"
WITH_A_FOLDER = ("desktop", "tui")
MESSAGES = "anthropic_messages"
INHERITED = ("kind", "session", "source", "purpose", "step", "model", "provider", "endpoint", "api")


class Attempt:
    """One request to a provider, from its start until it is recorded."""

    def __init__(self, key: str, record: Payload, outlet: Outlet, *, is_retry: bool) -> None:
        self.key = key
        self.record = record
        self.outlet = outlet
        self.is_retry = is_retry
        self.turn = ""
        self.is_mixture = record["provider"] == MIXTURE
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

    def chunk_times(self, payload: Payload, ended_at: float) -> Payload:
        """From the first chunk that Hermes noted, if that belongs to this attempt."""
        first_chunk_at = payload.get("first_chunk_at")
        if first_chunk_at is None or first_chunk_at < self.started_at:
            return {}
        return _stream_times(self.started_at, first_chunk_at, ended_at)


class Calls:
    def __init__(self, recorder: Recorder, turns: Turns) -> None:
        self._recorder = recorder
        self._turns = turns
        self._sizer = PromptSizer()
        self._brake = Brake()
        self._memory = recorder.memory
        self.running: dict[str, Attempt] = self._memory.running
        self._ended: dict[str, Attempt] = self._memory.ended
        self.before_mixture_ends: Callable[[Attempt, bool], None] | None = None

    def llm_execution(self, request: Any, next_call: Callable[[Any], Any], **context: Any) -> Any:
        """The middleware. Once a call starts, any result but its own makes Hermes pay again."""
        key, executing = name_of(context.get("api_request_id")), self._memory.executing
        if key and key in executing:
            return next_call(request)  # Another copy of the bridge, further out, records it.
        with suppress(Exception):
            if (refused := self._refused(context)) is not None:
                return refused
        guard, session = self._recorder.guard, name_of(context.get("session_id"))
        attempt = guard(session, self.start, context, request)
        executing.add(key)
        try:
            response = next_call(request)
        except BaseException as error:
            if attempt:
                guard(session, self._raised, attempt, error)
            raise
        finally:
            executing.discard(key)
        if attempt:
            guard(session, self._answered, attempt, response, request)
        return response

    def _refused(self, context: Payload) -> Any:
        """An answer of our own, if the app holds the call."""
        self._memory.refused.pop(self.key(context), None)
        text = self._brake.refusal(lambda: _described(context))
        if text is None:
            return None
        remember(self._memory.refused, self.key(context), True)
        remember(self._memory.stopped_turns, self._turns.key(context), True)
        refusals.show_as_streamed(text)
        api, model = name_of(context.get("api_mode")), name_of(context.get("model"))
        return refusals.finished_answer(api, model, text)

    def key(self, payload: Payload) -> str:
        return name_of(payload.get("api_request_id")) or name_of(payload.get("session_id"))

    def running_for(self, agent: Any) -> Attempt | None:
        key = getattr(agent, "_current_api_request_id", None) or getattr(agent, "session_id", None)
        return self.running.get(name_of(key))

    def start(self, payload: Payload, request: Payload | None, key: str = "") -> Attempt:
        key = key or self.key(payload)
        session = name_of(payload.get("session_id"))
        record = {
            "kind": "call",
            "session": session,
            "source": name_of(payload.get("platform")),
            "purpose": name_of(payload.get("aux_task")) or self._turns.purpose_of_call(payload),
            "step": int(payload.get("api_call_count") or 0),
            **route_of(payload),
        }
        outlet = self._recorder.outlet()
        earlier = self._ended.pop(key, None)
        is_retry = earlier is not None and earlier.record["step"] == record["step"]
        # Guarded apart, so that a request of an unknown shape costs its sizes and not its count.
        sized = request and self._recorder.guard(session, self._sizer.measure, request, outlet)
        outlet.notify({"kind": "call_start", "session": session, "purpose": record["purpose"]})
        attempt = Attempt(key, record, outlet, is_retry=is_retry)
        attempt.turn = name_of(payload.get("turn_id"))
        if record["purpose"] == MAIN:
            record["is_first"] = not self._memory.has_called
            self._memory.has_called = True
            self._turns.main_call_began(payload)
            remember(self._memory.last_main, session, attempt)
        if sized:
            record["prompt"], attempt.toolset, record["cache_ttl"] = sized
        return remember(self.running, key, attempt)

    def finish(self, attempt: Attempt, fields: Payload, tools: list[Any] | None = None) -> None:
        self.running.pop(attempt.key, None)
        record = attempt.record
        record.update({"at": time.time(), "duration_ms": attempt.elapsed_ms(), **fields})
        if attempt.first_token_at is not None:
            record |= _stream_times(attempt.stream_opened_at, attempt.first_token_at, record["at"])
        if record["purpose"] == MAIN and record["outcome"] in ("ok", "cut"):
            record |= self._recorder.guard(record["session"], features.context_limits) or {}
        event = {"purpose": record["purpose"], "outcome": record["outcome"]}
        if tools:
            event["tool"] = tools[0] if tools[0] in attempt.toolset.sizes else ""
        record.setdefault("booked", record["outcome"] == "ok" and _is_booked(record["purpose"]))
        if "usage" not in record:
            remember(self._ended, attempt.key, attempt)
        attempt.number = self._recorder.write(record, event, attempt.outlet)

    def write_beside(self, attempt: Attempt, fields: Payload) -> None:
        """Record another call of the attempt's session, by default on the same route."""
        record = {key: attempt.record[key] for key in INHERITED}
        record |= {"at": time.time(), "booked": False, **fields}
        attempt.outlet.journal.append(record)
        attempt.outlet.notify({"kind": "supplement", "session": record["session"]})

    def _answered(self, attempt: Attempt, response: Any, request: Any) -> None:
        outcome = "cut" if answers.was_cut(response) else "ok"
        self._ending(attempt, is_whole=outcome == "ok")
        fields = {"outcome": outcome, "answer": answers.copy_of(response, request)}
        self.finish(attempt, fields, answers.requested_tools(response))

    def _ending(self, attempt: Attempt, *, is_whole: bool) -> None:
        if attempt.is_mixture and self.before_mixture_ends:
            is_booked = is_whole and _is_booked(attempt.record["purpose"])
            session = attempt.record["session"]
            self._recorder.guard(session, self.before_mixture_ends, attempt, is_booked)

    def _raised(self, attempt: Attempt, error: BaseException) -> None:
        self._ending(attempt, is_whole=False)
        original = getattr(error, "original", error)
        if limits := answers.rate_limits(getattr(original, "response", None)):
            attempt.record["limits"] = limits
        interrupted = isinstance(original, InterruptedError) or not isinstance(original, Exception)
        self.finish(attempt, failure(getattr(original, "status_code", None), interrupted))

    def booked(self, payload: Payload) -> None:
        """`post_api_request` beside the middleware: add what only this hook has."""
        attempt = self._ended.pop(self.key(payload), None)
        if self.key(payload) in self._memory.refused:
            return
        if attempt is None or attempt.record["outcome"] not in ("ok", "cut"):
            # The middleware failed on this answer, or did not see it. One that began before we
            # were loaded is left to state.db: an older bridge may have recorded it.
            running = self.running.get(self.key(payload))
            if running or (payload.get("started_at") or time.time()) >= self._memory.since:
                self.finish_from_hook(running, payload)
        elif attempt.number is not None:
            self.supplement(attempt, payload)
        else:
            self.finish_from_hook(attempt, payload)

    def supplement(self, attempt: Attempt, payload: Payload) -> None:
        supplement = {
            "kind": "supplement",
            "at": attempt.record["at"],
            "session": attempt.record["session"],
            "call": attempt.number,
            "usage": answers.hermes_usage(payload.get("usage")),
            "booked": _is_booked(attempt.record["purpose"]),
            "duration_ms": attempt.duration_ms(payload),
            **attempt.chunk_times(payload, attempt.record["at"]),
        }
        self._recorder.write(supplement, None, attempt.outlet)

    def finish_from_hook(self, attempt: Attempt | None, payload: Payload, **known: object) -> None:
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
            fields |= attempt.chunk_times(payload, payload.get("ended_at") or time.time())
            fields |= {"outcome": "ok", "usage": usage}
            fields["context_limit"] = features.token_count(payload.get("context_length"))
            fields |= {"booked": _is_booked(attempt.record["purpose"]), **known}
            answer = answers.copy_of({"model": payload.get("response_model")})
            attempt.record.setdefault("answer", answer)
        self.finish(attempt, fields, [""] if payload.get("assistant_tool_call_count") else None)


def _stream_times(sent_at: float, first_token_at: float, ended_at: float) -> Payload:
    """They need not add up to the duration, which also holds Hermes' preparation."""
    return {
        "ttft_ms": round(max(0, first_token_at - sent_at) * 1000, 1),
        "streaming_ms": round(max(0, ended_at - first_token_at) * 1000, 1),
    }


def _described(context: Payload) -> Payload:
    """What the app needs to tell which holds and limits a call falls under."""
    return {
        "session": name_of(context.get("session_id")),
        "parent": name_of(getattr(features.calling_agent(), "_parent_session_id", None)),
        "source": name_of(context.get("platform")),
        "project": features.session_folder() if context.get("platform") in WITH_A_FOLDER else "",
        **route_of(context),
    }


def route_of(payload: Payload) -> Payload:
    return {
        "model": name_of(payload.get("model")),
        "provider": name_of(payload.get("provider")),
        "endpoint": endpoint_of(str(payload.get("base_url") or "")),
        "api": name_of(payload.get("api_mode")),
    }


def drops_cache_counts(route: Payload, usage: Payload | None = None) -> bool:
    """Hermes' client for side calls keeps only the fresh input of Anthropic's API."""
    counts = usage or {}
    is_anthropic = route["api"] == MESSAGES or route["provider"] == "anthropic"
    return is_anthropic and not (
        counts.get("cache_read_tokens") or counts.get("cache_write_tokens")
    )


def _is_booked(purpose: str) -> bool:
    """Whether Hermes counts a whole answer in state.db."""
    return purpose != REVIEW or features.books_forks()


def failure(status_code: object, interrupted: bool) -> Payload:
    status = status_code if isinstance(status_code, int) else None
    return {"outcome": "interrupted" if interrupted else "error", "http_status": status}
