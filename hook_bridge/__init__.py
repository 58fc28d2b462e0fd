"""The Hermes plugin of Hermes Tray: it measures and copies, and judges nothing.

Standard library only. It registers neither `pre_tool_call` nor `llm_request`, through which a
faulty observer could block or change a turn, and no hook returns a value.
"""

from __future__ import annotations

import atexit
import sys
from collections.abc import Callable
from typing import Any

from .calls import Calls
from .commands import Commands
from .hooked_calls import HookedCalls
from .recorder import Recorder
from .stream_tap import StreamTap
from .turns import Turns


def register(ctx: Any) -> None:
    """Hermes' entry point. It also runs in commands that call no model, so it opens no file."""
    recorder = Recorder()
    turns = Turns(recorder)
    calls = Calls(recorder, turns)
    tap = StreamTap(recorder, calls)
    hooks: list[tuple[str, Callable[[dict[str, Any]], None]]] = [
        ("pre_llm_call", turns.begin),
        ("pre_llm_call", tap.apply_choice),
        ("post_tool_call", turns.tool_finished),
        ("subagent_start", turns.subagent),
        ("subagent_stop", turns.subagent),
        ("pre_auxiliary_call", calls.auxiliary_started),
        ("post_auxiliary_call", calls.auxiliary_finished),
    ]
    if hasattr(ctx, "register_middleware"):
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
        atexit.register(recorder.hook(hooked.process_ended))
    hooks += [("on_session_end", turns.end), ("on_session_finalize", turns.close_session)]

    commands = Commands(recorder)
    ctx.register_cli_command("hermes-tray", "Used by Hermes Tray", commands.declare, commands.run)

    offered = getattr(sys.modules.get("hermes_cli.plugins"), "VALID_HOOKS", None)
    for name, handler in hooks:
        if offered is None or name in offered:
            ctx.register_hook(name, recorder.hook(handler))
