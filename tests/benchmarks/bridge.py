"""The bridge's cost for each call, inside Hermes' own Python and through Hermes' own dispatch."""

import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]


def run(seed):
    from tests.benchmarks.data import hermes_program, target

    with tempfile.TemporaryDirectory() as home:
        environment = {**os.environ, "HOME": home, "HERMES_HOME": home, "PYTHONPATH": str(ROOT)}
        command = [hermes_program().with_name("python"), "-P", __file__, str(seed)]
        ms = json.loads(
            subprocess.run(
                command, env=environment, check=True, stdout=subprocess.PIPE
            ).stdout.splitlines()[-1]
        )
    target("Bridge, own time per call; floor: count, append, send", ms["own"], ms["floor"], "ms", 3)
    target(
        "Bridge, all that Hermes spends; peer: any `pre_api_request` plugin",
        ms["all"],
        ms["peer"],
        "ms",
        0.2,
    )


def large_request(rng):
    """200 messages, 60 tools, 440k characters."""

    def text(size):
        return "".join(rng.choices("etaoin shrdlu\n", k=size))

    fields = {f"field{n}": {"type": "string", "description": text(60)} for n in range(5)}
    schemas = [
        {"name": f"tool{n}", "description": text(300), "parameters": {"properties": fields}}
        for n in range(60)
    ]
    messages = [{"role": "system", "content": text(15_000)}, {"role": "user", "content": text(400)}]
    for n in range(99):
        call = {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": f"tool{n % 9}", "arguments": text(150)},
        }
        messages.append({"role": "assistant", "content": text(200), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": text(3450)})
    return {
        "model": "m",
        "messages": messages,
        "tools": [{"type": "function", "function": s} for s in schemas],
    }


def measure(seed):
    from types import SimpleNamespace

    from hermes_cli import middleware, plugins
    from run_agent import AIAgent

    from tests.rigs.fake_hermes import CONTEXT, FakeHermes, answer

    request, response, home = (
        large_request(random.Random(seed)),
        answer(),
        Path(os.environ["HERMES_HOME"]),
    )
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.bind(("127.0.0.1", 0))
    bridge, agent = FakeHermes(), AIAgent.__new__(AIAgent)
    agent.provider, agent.api_mode = "custom", "chat_completions"
    bridge.call(response, request)
    (home / "plugin-data/hermes-tray/endpoint").write_text(f"{listener.getsockname()[1]} token")
    sender, journal = (
        socket.socket(socket.AF_INET, socket.SOCK_DGRAM),
        os.open(home / "floor", os.O_WRONLY | os.O_CREAT),
    )
    manager = plugins.get_plugin_manager()
    manager._middleware["llm_execution"] = [bridge.middleware]
    manager._hooks.update(bridge.hooks, pre_api_request=[lambda **_: None])
    message = SimpleNamespace(role="assistant", content="x" * 400, tool_calls=None)

    def characters(value):
        if isinstance(value, str):
            return len(value)
        return sum(map(characters, value.values() if isinstance(value, dict) else value or ()))

    def floor():
        sizes = {}
        for item in request["messages"]:
            sizes[item["role"]] = sizes.get(item["role"], 0) + characters(item)
        line = json.dumps({**CONTEXT, **sizes}).encode()
        os.write(journal, line)
        sender.sendto(line, listener.getsockname())

    def through_hermes():
        context = {**CONTEXT, "api_request_id": "r"}
        middleware.run_llm_execution_middleware(request, lambda _: response, **context)
        payload = agent._api_response_payload_for_hook(response, message, finish_reason="stop")
        usage = agent._usage_summary_for_api_request_hook(response)
        plugins.invoke_hook(
            "post_api_request", **context, response=payload, usage=usage, api_duration=1
        )

    def peer():
        plugins.invoke_hook(
            "pre_api_request", **CONTEXT, request=agent._api_request_payload_for_hook(request)
        )

    actions = {
        "floor": floor,
        "own": lambda: bridge.call(response, request),
        "all": through_hermes,
        "peer": peer,
    }
    times = {name: [] for name in actions}
    for _ in range(300):
        for name, action in actions.items():
            started = time.perf_counter()
            action()
            times[name].append(1000 * (time.perf_counter() - started))
    print(json.dumps({name: median(values) for name, values in times.items()}))


if __name__ == "__main__":
    measure(int(sys.argv[1]))
