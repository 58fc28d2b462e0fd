"""Hermes' side of the plugin contract, for tests of the bridge that need no real process."""

import json
import sys
from types import SimpleNamespace

import hook_bridge
from hook_bridge import memory

CONTEXT = {
    "session_id": "s1",
    "turn_id": "s1:task:1",
    "platform": "cli",
    "model": "house",
    "provider": "custom",
    "base_url": "https://llm.example.com/v1",
    "api_mode": "chat_completions",
    "api_call_count": 1,
}
REQUEST = {
    "messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "hello"}],
    "tools": [{"type": "function", "function": {"name": "terminal", "description": "Run it."}}],
}
HOOK_USAGE = {"input_tokens": 1000, "cache_read_tokens": 9000, "output_tokens": 500}


def answer(finish="stop", tool=None, **usage):
    reported = {"prompt_tokens": 10_000, "completion_tokens": 500, **usage}
    reported.setdefault("prompt_tokens_details", {"cached_tokens": 9000})
    calls = [SimpleNamespace(function=SimpleNamespace(name=tool))] if tool else None
    choice = SimpleNamespace(finish_reason=finish, message=SimpleNamespace(tool_calls=calls))
    return SimpleNamespace(usage=SimpleNamespace(**reported), choices=[choice])


def new_process():
    memory.process_memory().forget_work()
    memory.shared().clear()


class OldHermes:
    """Before 0.17: hooks only. The home comes from HERMES_HOME."""

    def __init__(self):
        new_process()
        self.load()

    def load(self):
        """Drops what was registered and loads a new copy, as Hermes' reload does."""
        self.hooks = {}
        hook_bridge.register(self)

    def register_hook(self, name, callback):
        self.hooks.setdefault(name, []).append(callback)

    def register_cli_command(self, name, _help, _declare, run):
        self.command = run

    def fire(self, name, **payload):
        for callback in self.hooks.get(name, ()):
            assert callback(**CONTEXT | payload) is None


class FakeHermes(OldHermes):
    calls = 0

    def register_middleware(self, kind, callback):
        name = {"llm_execution": "middleware", "tool_execution": "tool_middleware"}[kind]
        setattr(self, name, callback)

    def attempt(self, outcome, request=REQUEST, **context):
        def next_call(sent):
            assert sent is request
            self.calls += 1
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome() if callable(outcome) else outcome

        context = {**CONTEXT, "api_request_id": "r1", **context}
        return self.middleware(request=request, next_call=next_call, **context)

    def call(self, response=None, request=REQUEST, hook=None, **context):
        context = {"api_request_id": f"r{self.calls}", **context}
        result = self.attempt(response or answer(), request, **context)
        self.fire(
            "post_api_request",
            **{"usage": HOOK_USAGE, "api_duration": 5, **context, **(hook or {})},
        )
        return result


NEWER_HOOKS = {
    *("pre_llm_call", "post_llm_call", "on_session_end", "on_session_finalize", "post_tool_call"),
    *("pre_api_request", "post_api_request", "api_request_error", "on_stream_delta"),
    *("pre_auxiliary_call", "post_auxiliary_call", "subagent_start", "subagent_stop"),
    *("pre_approval_request", "post_approval_response"),
    *("on_human_input_request", "on_human_input_resolved"),
}


class NewerHermes(FakeHermes):
    """0.22: it has hooks for side calls, and books forks, which announce no turn."""

    def __init__(self, monkeypatch):
        plugins = SimpleNamespace(VALID_HOOKS=NEWER_HOOKS)
        monkeypatch.setitem(sys.modules, "hermes_cli.plugins", plugins)
        super().__init__()

    def side_call(self, task, usage=HOOK_USAGE, hooks=("pre", "post"), **context):
        context = {"aux_task": task, "api_request_id": f"{task}:{context.get('model')}", **context}
        for moment in hooks:
            self.fire(f"{moment}_auxiliary_call", usage=usage, **context)


def journal_records(home, kind=None):
    files = sorted(home.glob("plugin-data/hermes-tray/journal/*.jsonl"))
    records = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    return [record for record in records if kind in (None, record["kind"])]
