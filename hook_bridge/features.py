"""What the running Hermes has, found by looking and never by its version. Nothing is changed."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Collection
from typing import Any

MAX_TOKENS = 10**8


def offered_hooks() -> Collection[str] | None:
    return getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", None)


def is_isolated() -> bool:
    """Under `plugins.isolation: host` we run in another process, which gets only copies."""
    return os.environ.get("HERMES_PLUGIN_HOST_PROCESS") == "1"


def reports_side_calls() -> bool:
    return "post_auxiliary_call" in (offered_hooks() or ()) or is_isolated()


def reports_waits() -> bool:
    """Every release without these hooks shows us its list; an isolated host does not."""
    offered = offered_hooks()
    return offered is None or "on_human_input_request" in offered


def books_forks() -> bool:
    """Whether reviews and /btw reach state.db. Such forks do not announce their turns."""
    reviews = sys.modules.get("agent.background_review")
    return reports_side_calls() or hasattr(reviews, "_record_review_usage_to_parent")


def callers_variable(names: Collection[str], attribute: str) -> Any:
    """The nearest variable on this thread's stack with one of the names and the attribute."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        for name in names:
            if hasattr(value := frame.f_locals.get(name), attribute):
                return value
    return None


def calling_agent() -> Any:
    return callers_variable(("agent", "self"), "api_mode")


def session_folder() -> str:
    """One backend serves sessions in many folders, so the process's own tells nothing."""
    resolve = getattr(sys.modules.get("agent.runtime_cwd"), "resolve_agent_cwd", str)
    return str(resolve())


def context_limits() -> dict[str, int | None]:
    """The calling agent's own figures. Ask after an answer: before one, Hermes may look them up."""
    agent = callers_variable(("agent", "self"), "context_compressor")
    if agent is None:
        return {}
    compressor, compresses = agent.context_compressor, getattr(agent, "compression_enabled", True)
    threshold = getattr(compressor, "threshold_tokens", None) if compresses else None
    return {
        "context_limit": token_count(getattr(compressor, "context_length", None)),
        "compress_at": token_count(threshold),
    }


def token_count(value: object) -> int | None:
    """The app would set a whole call aside for a figure past its limit."""
    return int(value) if isinstance(value, int | float) and 1 <= value <= MAX_TOKENS else None
