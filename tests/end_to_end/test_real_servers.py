"""The ledger against a real llama.cpp and a real LiteLLM. On demand, as both are heavy.

HERMES_TRAY_TEST_LLAMA names `llama-server`, HERMES_TRAY_TEST_GGUF a small model for it, and
HERMES_TRAY_TEST_LITELLM the `litellm` program.
"""

import json
import os
import re
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.rigs.hermes import NO_TITLES, RealHermes

pytestmark = pytest.mark.end_to_end
START_PATIENCE_S = 180
KEY = "sk-test-0123456789abcdef0123456789"
SMALL_PROMPT = {"platform_toolsets": {"cli": ["todo"]}}


def named(variable):
    return os.environ.get(variable) or pytest.skip(f"{variable} is not set")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(port, path):
    with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=10) as response:
        return response.read().decode()


@contextmanager
def serving(command, port, health_path, environment=None):
    command = [*command, "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, env=environment) as process:
        try:
            deadline = time.monotonic() + START_PATIENCE_S
            while not answers(port, health_path):
                assert process.poll() is None, "the server ended"
                assert time.monotonic() < deadline, "the server never answered"
                time.sleep(0.5)
            yield
        finally:
            process.kill()


def answers(port, path):
    try:
        get(port, path)
    except OSError:
        return False
    return True


def hermes_at(folder, port, model):
    route = {"default": model, "api_key": KEY, "base_url": f"http://127.0.0.1:{port}/v1"}
    return RealHermes(folder, config={"model": route, **SMALL_PROMPT})


def total(hermes):
    return hermes.tray("report", "--range", "all", "--json")["total"]


def test_llama_cpp_is_local_and_counts_the_same_tokens(tmp_path):
    program, model = named("HERMES_TRAY_TEST_LLAMA"), named("HERMES_TRAY_TEST_GGUF")
    port = free_port()
    command = [program, "-m", model, "-c", "8192", "-np", "1", "-n", "60", "--temp", "0"]
    with (
        serving([*command, "--metrics", "--jinja"], port, "/health"),
        hermes_at(tmp_path, port, Path(model).name) as hermes,
    ):
        hermes.tray("connect")
        hermes.run("-z", "What is the capital of France? Answer in one word.")
        metrics = dict(re.findall(r"(?m)^llamacpp:(\w+) (\d+)$", get(port, "/metrics")))
    ours = total(hermes)
    assert ours["input_tokens"] == int(metrics["prompt_tokens_total"]) > 0
    assert ours["output_tokens"] == int(metrics["tokens_predicted_total"])
    assert (ours["cost_usd"], ours["unpriced_tokens"]) == (0, 0)
    assert hermes.tray("doctor", "--json")["questions"] == []


def test_decode_speed_is_within_a_twentieth_of_llama_cpps_own(tmp_path):
    program, model = named("HERMES_TRAY_TEST_LLAMA"), named("HERMES_TRAY_TEST_GGUF")
    port, log = free_port(), tmp_path / "llama.log"
    command = [program, "-m", model, "-c", "8192", "-np", "1", "--temp", "0"]
    # Hermes' own max_tokens outranks the server's limit. A template of the last message alone
    # keeps the prompt short, and a grammar sets the answer's length.
    template = "{{ messages[-1].content[-200:] }}"
    command += ["-t", "1", "--chat-template", template, "--grammar", 'root ::= (" " [0-9]){50}']
    with (
        serving([*command, "--jinja", "--log-file", log], port, "/health"),
        hermes_at(tmp_path, port, Path(model).name) as hermes,
    ):
        hermes.configure(**NO_TITLES)
        hermes.tray("connect", "--stream-timing")
        hermes.environment["HERMES_TUI_TOOLSETS"] = "context_engine"  # It has no tools.
        hermes.backend(prompts=["Count up.", "Count down."])
    timings = re.findall(r" {2}eval time = *([\d.]+) ms / *(\d+) tokens", log.read_text())
    (ours,) = hermes.tray("speed", "--range", "all", "--json")["rows"]
    _first_call, (duration_ms, tokens) = timings
    own_tps = 1000 * int(tokens) / float(duration_ms)
    assert ours["decode_tps"] == pytest.approx(own_tps, rel=0.05)


def test_a_paid_model_behind_litellm_costs_what_its_provider_charged(tmp_path):
    program, port = named("HERMES_TRAY_TEST_LITELLM"), free_port()
    with hermes_at(tmp_path, port, "smart") as hermes:
        upstream = {
            "model": "openai/house",
            "api_base": f"http://127.0.0.1:{hermes.server.server_port}/v1",
            "api_key": "mock-key",
        }
        config = {
            "model_list": [{"model_name": "smart", "litellm_params": upstream}],
            "general_settings": {"master_key": KEY},
            "litellm_settings": {"drop_params": True, "telemetry": False},
        }
        hermes.put("litellm.yaml", json.dumps(config))
        environment = hermes.environment | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        command = [program, "--config", tmp_path / "litellm.yaml"]
        with serving(command, port, "/health/liveliness", environment):
            hermes.tray("connect")
            hermes.run("-z", "hello")
    usages = [request["usage"] for request in hermes.served if "usage" in request]
    fresh, cached, output = (sum(u[k] for u in usages) for k in ("fresh", "cache_read", "output"))
    ours = total(hermes)
    assert (ours["input_tokens"], ours["cache_read_tokens"]) == (fresh, cached)
    assert ours["output_tokens"] == output > 0
    assert ours["billed_usd"] == pytest.approx(sum(usage["cost"] for usage in usages))
    assert hermes.tray("doctor", "--json")["questions"] == []
