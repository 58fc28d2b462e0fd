"""Local needs evidence, and what only the user knows is asked once."""

import json
import shlex
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tray_app.pricing.routes import Routes
from tray_app.service.features.prices import provider_lists

MILLION_IN = (1_000_000, 0, 0, 0, 0)
TENTH_IN = (100_000, 0, 0, 0, 0)
PROXY = {"provider": "custom", "endpoint": "localhost:4000", "model": "claude-sonnet-4-6"}
ANTHROPIC = {"provider": "anthropic", "endpoint": "api.anthropic.com", "model": "claude-sonnet-4-6"}
NOUS = {"provider": "nous", "endpoint": "inference-api.nousresearch.com", "model": "lab/new-1"}


def questions(tray):
    return json.loads(tray.run("doctor", "--json").out)["questions"]


def answer(tray, words):
    (line,) = [line for line in tray.run("doctor").out.splitlines() if f"{words} →" in line]
    tray(*shlex.split(line.partition("hermes-tray ")[2]))


@pytest.mark.parametrize(
    ("provider", "endpoint", "model", "is_local"),
    [
        ("custom", "localhost:11434", "mine", True),
        ("custom", "[::1]:8080", "mine", True),
        ("custom:vllm", "10.0.0.5:9000", "mine", True),
        ("llamacpp", "127.0.0.1:41873", "mine", True),
        ("lmstudio", "192.168.1.5:1234", "deepseek/deepseek-r1-0528-qwen3-8b", True),
        ("custom", "box.lan:9000", "Qwen/Qwen3-32B", True),
        ("custom", "box.lan:9000", "openai/gpt-oss-20b", True),
        ("custom", "box.lan:9000", "/models/mine.gguf", True),
        ("custom", "localhost:4000", "smart", False),
        ("custom", "localhost:4000", "openrouter/z-ai/glm-5.3-flash", False),
        ("custom", "localhost:8080", "groq/llama-3.3-70b-versatile", False),
        ("custom", "localhost:8000", "gpt-5.5", False),
        ("custom", "localhost:4000", "deepseek-chat", False),
        ("custom", "localhost:4000", "qwen3-max", False),
        ("custom", "localhost:4000", "qwen/qwen3-32b:nitro", False),
        ("custom", "localhost:18080", "mine", False),
        ("openrouter", "100.64.0.9:9000", "qwen/qwen3-32b", False),
    ],
)
def test_a_private_address_is_local_only_on_evidence(tray, provider, endpoint, model, is_local):
    tray.journal().call(TENTH_IN, provider=provider, endpoint=endpoint, model=model)
    assert tray.total()["unpriced_tokens"] == (0 if is_local else 100_000)
    assert len(questions(tray)) == (0 if is_local else 1)


@pytest.mark.parametrize(
    ("words", "cost_usd", "plan_usd"),
    [("My own hardware", 0, 0), ("Per token, at list price", 0.6, 0), ("A plan", 0, 0.6)],
)
def test_an_answer_prices_past_and_later_calls_and_ends_the_question(
    tray, words, cost_usd, plan_usd
):
    journal = tray.journal()
    journal.call(TENTH_IN, **PROXY)
    answer(tray, words)
    journal.call(TENTH_IN, **PROXY)
    total = tray.total()
    assert (total["cost_usd"], total["plan_list_usd"] or 0) == (cost_usd, plan_usd)
    assert (total["unpriced_tokens"], questions(tray)) == (0, [])


def test_own_hardware_is_said_of_one_model_and_not_of_the_whole_proxy(tray):
    journal = tray.journal()
    journal.call(TENTH_IN, **PROXY | {"model": "it's mine"})
    answer(tray, "My own hardware")
    journal.call(MILLION_IN, **PROXY)
    assert tray.total()["unpriced_tokens"] == 1_000_000
    assert [question["model"] for question in questions(tray)] == ["claude-sonnet-4-6"]


def test_calls_once_stored_as_local_without_evidence_are_asked_about(tray, monkeypatch):
    billing = Routes.billing
    with monkeypatch.context() as patch:
        patch.setattr(Routes, "billing", lambda self, route, **_: billing(self, route, True))
        tray.journal().call(TENTH_IN, **PROXY)
        assert tray.total()["cost_usd"] == 0
    answer(tray, "Per token, at list price")
    assert tray.total()["cost_usd"] == 0.3


def test_a_proxys_prefix_says_whose_list_price_applies(tray):
    models = {"lab/new-1": {"cost": {"input": 7, "output": 9}}}
    (tray.home / "models_dev_cache.json").write_text(json.dumps({"openrouter": {"models": models}}))
    tray.journal().call(MILLION_IN, **PROXY | {"model": "openrouter/lab/new-1"})
    answer(tray, "Per token, at list price")
    assert tray.total()["cost_usd"] == 7


@pytest.mark.parametrize(("words", "cost_usd"), [("A plan", 0), ("Per token, at list price", 0.6)])
def test_an_account_that_may_have_a_plan_is_asked_about_once_for_all_models(tray, words, cost_usd):
    journal = tray.journal()
    journal.call(TENTH_IN, **ANTHROPIC)
    journal.call(TENTH_IN, **ANTHROPIC | {"model": "claude-sonnet-4-5"})
    assert (tray.total()["cost_usd"], len(questions(tray))) == (0.6, 1)
    answer(tray, words)
    assert (tray.total()["cost_usd"], questions(tray)) == (cost_usd, [])


def test_an_accounts_plan_does_not_answer_for_a_proxy(tray):
    tray("rates", "set", "--provider", "anthropic", "--kind", "plan")
    tray.journal().call(**PROXY | {"provider": "anthropic"})
    assert [question["provider"] for question in questions(tray)] == ["localhost:4000"]


@pytest.mark.parametrize(
    "call",
    [
        PROXY | {"reported": {"cost": 0.03}},
        ANTHROPIC | {"reported": {"cost": 0.03}},
        {"provider": "openai-codex", "endpoint": "localhost:4000"},
        {"provider": "minimax-oauth", "endpoint": "api.minimax.io"},
        {"provider": "solstice", "endpoint": "generativelanguage.googleapis.com"},
        {"provider": "anthropic", "endpoint": "api.z.ai/coding"},
        {"provider": "custom", "endpoint": "localhost:4000", "model": "house"},
    ],
)
def test_nothing_is_asked_that_a_charge_an_id_or_a_price_already_tells(tray, call):
    tray.journal().call(**call)
    assert questions(tray) == []


@pytest.mark.parametrize(
    ("provider", "model", "cost_usd"),
    [
        ("openrouter", "lab/new-1:floor", 7),
        ("openrouter", "lab/new-1:nitro", 7),
        ("openrouter", "lab/new-1:exacto", 7),
        ("openrouter", "lab/new-1:online:floor", 7),
        ("openrouter", "lab/new-1:free", 0),
        ("openrouter", "lab/new-1:free:nitro", 0),
        ("openrouter", "lab/new-1:thinking", None),
        ("anthropic", "new-1[1m]", 7),
        ("anthropic", "anthropic/new-1-20261001[1M]", 7),
        ("openai-api", "new-1-900k", 7),
    ],
)
def test_a_routing_suffix_is_priced_as_its_model(tray, provider, model, cost_usd):
    cost = {"cost": {"input": 7, "output": 9}}
    names = {"openrouter": "lab/new-1", "anthropic": "new-1", "openai": "new-1"}
    catalogue = {host: {"models": {name: cost}} for host, name in names.items()}
    (tray.home / "models_dev_cache.json").write_text(json.dumps(catalogue))
    tray.journal().call(MILLION_IN, provider=provider, endpoint="", model=model)
    assert tray.total()["cost_usd"] == cost_usd


@pytest.mark.parametrize(
    ("provider", "host"),
    [
        ("nous", "inference-api.nousresearch.com"),
        ("ai-gateway", "ai-gateway.vercel.sh"),
        ("router", "api.router.com"),
    ],
)
def test_hermes_copy_of_a_providers_list_prices_calls_and_outlives_the_copy(tray, provider, host):
    journal, route = tray.journal(), NOUS | {"provider": provider, "endpoint": host}
    journal.call((1_000_000, 1_000_000, 0, 0, 0), **route)
    assert tray.total()["cost_usd"] is None
    pricing = {"prompt": "0.000002", "completion": "0.00001", "cache_read": "0.0000005"}
    lists = {
        f"https://{host}/v1": {"at": 1, "models": {"lab/new-1": {"pricing": pricing}, "odd": 5}},
        "https://elsewhere.example/v1": {"models": {"lab/new-1": {"pricing": {"prompt": 0}}}},
        "nonsense": [],
    }
    cache = tray.home / "cache" / "endpoint_model_metadata.json"
    cache.parent.mkdir(exist_ok=True)
    cache.write_text(json.dumps(lists))
    assert tray.total()["cost_usd"] == 2.5
    cache.unlink()
    journal.call(MILLION_IN, **route)
    assert tray.total()["cost_usd"] == 4.5


def test_a_downloaded_list_prices_calls_and_survives_a_bad_answer(tray, monkeypatch):
    listed = {"id": "lab/new-1", "pricing": {"prompt": "0.000002", "completion": "0.00001"}}
    bodies, asked = [json.dumps({"data": [listed, None]}).encode(), b"<html>"], []

    class Lists(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(bodies.pop(0))

    download = provider_lists.download
    with HTTPServer(("127.0.0.1", 0), Lists) as server:

        def from_mock(url):
            asked.append(url)
            threading.Thread(target=server.handle_request, daemon=True).start()
            return download(f"http://127.0.0.1:{server.server_port}/")

        monkeypatch.setattr(provider_lists, "download", from_mock)
        tray.journal().call(MILLION_IN, **NOUS)
        assert tray.total()["cost_usd"] is None
        assert provider_lists.update_provider_lists(tray.workspace()) == []
        (problem,) = provider_lists.update_provider_lists(tray.workspace())
    assert "lists no rates" in problem
    assert set(asked) == {"https://inference-api.nousresearch.com/v1/models"}
    assert tray.total()["cost_usd"] == 2
