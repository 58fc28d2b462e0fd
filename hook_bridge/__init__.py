"""The Hermes plugin of Hermes Tray: it measures and copies, and judges nothing.

Standard library only. It replaces nothing of Hermes'. It registers neither `pre_tool_call` nor
`llm_request`, through which a faulty observer could block or change a turn, and no hook returns a
value. Only while the user has a hold or a hard limit does it ask the app before a call (brake.py).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from . import features
from .calls import Calls
from .commands import Commands
from .hooked_calls import HookedCalls
from .memory import shared
from .mixtures import Mixtures
from .recorder import Recorder
from .side_calls import SideCalls
from .streams import Streams
from .turns import Turns
from .unseen import Unseen


def register(ctx: Any) -> None:
    """Hermes' entry point. It also runs in commands that call no model, so it opens no file."""
    recorder = Recorder()
    turns = Turns(recorder)
    calls = Calls(recorder, turns)
    mixtures = Mixtures(recorder, calls)
    calls.before_mixture_ends = mixtures.read_client
    side_calls = SideCalls(recorder, calls, mixtures)
    unseen = Unseen(recorder, calls)
    shared()["streams"] = Streams(recorder, calls, unseen)
    hooks: list[tuple[str, Callable[[dict[str, Any]], None]]] = [
        ("pre_llm_call", turns.begin),
        ("pre_llm_call", unseen.watch),
        ("post_llm_call", unseen.turn_answered),
        ("on_session_finalize", side_calls.session_closed),
        ("on_session_finalize", unseen.session_closed),
        ("post_tool_call", turns.tool_finished),
        ("subagent_start", turns.subagent),
        ("subagent_stop", turns.subagent),
        ("pre_auxiliary_call", side_calls.started),
        ("post_auxiliary_call", side_calls.finished),
    ]
    if features.reports_side_calls():
        hooks.append(("post_api_request", mixtures.read_hook))
    waits = turns.waits
    if features.reports_waits():
        hooks.append(("on_human_input_request", waits.input_requested))
        hooks.append(("on_human_input_resolved", waits.ended))
    else:
        hooks.append(("pre_approval_request", waits.approval_requested))
        hooks.append(("post_approval_response", waits.ended))
        if hasattr(ctx, "register_middleware"):
            ctx.register_middleware("tool_execution", waits.tool_execution)
    # An isolated host gets a `next_call` that cannot be called.
    if hasattr(ctx, "register_middleware") and not features.is_isolated():
        ctx.register_middleware("llm_execution", calls.llm_execution)
        hooks.append(("post_api_request", calls.booked))
    else:
        hooked = HookedCalls(calls, turns)
        hooks += [
            ("pre_llm_call", hooked.turn_began),
            ("pre_api_request", hooked.started),
            ("post_api_request", hooked.finished),
            ("api_request_error", hooked.failed),
            ("post_tool_call", hooked.tool_finished),
            ("on_session_end", hooked.turn_ended),
        ]
    hooks += [("on_session_end", turns.end), ("on_session_finalize", turns.close_session)]

    commands = Commands(recorder)
    ctx.register_cli_command("hermes-tray", "Used by Hermes Tray", commands.declare, commands.run)

    offered = features.offered_hooks()
    for name, handler in hooks:
        if offered is None or name in offered:
            ctx.register_hook(name, recorder.hook(handler))
