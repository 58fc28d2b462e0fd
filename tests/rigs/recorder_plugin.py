"""A Hermes plugin that writes down what Hermes tells an observer. See recordings.py."""

import json
import os
import sys
import threading
import time

# Not those whose mere presence changes what Hermes does, such as the stream hooks.
OBSERVED = (
    *("pre_llm_call", "post_llm_call", "post_tool_call", "subagent_", "on_session_"),
    *("pre_api_request", "post_api_request", "api_request_error", "on_human_input_"),
    *("pre_auxiliary_call", "post_auxiliary_call", "pre_approval_", "post_approval_"),
)


def as_data(value):
    """Marks an SDK's object, so that it is played back with attributes rather than keys."""
    if callable(value) or not hasattr(value, "__dict__"):
        return type(value).__name__
    fields = vars(value) | (getattr(value, "__pydantic_extra__", None) or {})
    return {"attributes": {name: item for name, item in fields.items() if name[0] != "_"}}


def register(ctx):
    from hermes_cli.plugins import VALID_HOOKS
    from hermes_constants import get_hermes_home

    log = get_hermes_home() / "events.jsonl"

    def note(event, **fields):
        place = {"process": os.getpid(), "thread": threading.current_thread().name}
        line = json.dumps({"event": event, "at": time.time(), **place, **fields}, default=as_data)
        with log.open("ab", buffering=0) as file:
            file.write(line.encode() + b"\n")

    def llm_execution(request, next_call, **context):
        note("request", request=request, payload=context, can_call=callable(next_call))
        # In a plugin host this raises, and Hermes then makes the call itself.
        response = next_call(request)
        note("response", response=response)
        return response

    for name in VALID_HOOKS:
        if name.startswith(OBSERVED):
            ctx.register_hook(name, lambda _name=name, **got: note("hook", name=_name, payload=got))
    ctx.register_middleware("llm_execution", llm_execution)
    if hasattr(ctx, "on_unload"):
        ctx.on_unload(lambda: note("unload"))
    version = sys.modules["hermes_cli"].__version__
    host = os.environ.get("HERMES_PLUGIN_HOST_PROCESS", "")
    note("load", hermes=version, hooks=sorted(VALID_HOOKS), host=host)
