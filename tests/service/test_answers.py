"""A provider's answer, from the journal to the total. Rates are dollars per million tokens."""

import pytest

from tests.rigs.sources import NOON
from tests.service.test_remotes import Server
from tray_app.hermes.answers import block
from tray_app.ledger.read import sources
from tray_app.present.notices import notice_text
from tray_app.service.ingestion import rereading

GPT = {"provider": "openai-api", "endpoint": "", "model": "gpt-5.4", "api": "codex_responses"}
CLAUDE = {"provider": "anthropic", "endpoint": "", "api": "anthropic_messages"}
OPUS, SONNET = CLAUDE | {"model": "claude-opus-5"}, CLAUDE | {"model": "claude-sonnet-4-6"}
AZURE = {"provider": "azure-foundry", "endpoint": "x.example"}
ROUTER = AZURE | {"model": "model-router"}
KIMI = {"provider": "kimi-coding", "endpoint": "", "model": "kimi-k2.6"}
GEMINI = {"provider": "gemini", "endpoint": "", "model": "gemini-2.5-pro"}
OPENROUTER = {"provider": "openrouter", "endpoint": "", "model": "openai/gpt-5.4"}
HERMES_COUNTS = (100_000, 0, 0, 1000, 0)
CHAT = {"usage.prompt_tokens": 100_000, "usage.completion_tokens": 1000}
PLAIN = {"usage.input_tokens": 100_000, "usage.output_tokens": 1000}
THINKING = CHAT | {"usage.reasoning_tokens": 4000, "usage.total_tokens": 105_000}
PRIORITY = PLAIN | {"service_tier": "priority"}
UPSTREAM = "usage.cost_details.upstream_inference_cost"
GPT_USD = 0.265  # at 2.5 and 15


def call(journal, route, answer, usage=HERMES_COUNTS, **fields):
    return journal.call(usage, **{"v": 2, "booked": True, "answer": answer} | route | fields)


def notices(tray):
    tray.total()
    return [notice_text(notice) for notice in sources.notices(tray.workspace().ledger.db, 0)]


CASES = {
    "priority": (GPT, PRIORITY, 0.53),
    "priority, asked for": (GPT, PLAIN | {"request.service_tier": "priority"}, 0.53),
    "priority, refused": (
        GPT,
        PLAIN | {"request.service_tier": "priority", "service_tier": "default"},
        GPT_USD,
    ),
    "flex": (GPT, PLAIN | {"service_tier": "flex"}, 0.1325),
    "ultrafast, at 60 and 300": (
        GPT | {"model": "gpt-6-astra"},
        PLAIN | {"service_tier": "ultrafast"},
        6.3,
    ),
    "unknown tier": (GPT, PLAIN | {"service_tier": "ludicrous"}, None),
    "fast, at 10 and 50": (
        OPUS,
        PLAIN | {"usage.speed": "fast", "usage.service_tier": "standard"},
        1.05,
    ),
    "fast, refused": (OPUS, PLAIN | {"usage.speed": "standard", "request.speed": "fast"}, 0.525),
    "fast with no rate": (SONNET, PLAIN | {"usage.speed": "fast"}, None),
    "US only": (SONNET, PLAIN | {"usage.inference_geo": "us"}, 0.3465),
    "fast and US only": (OPUS, PLAIN | {"usage.inference_geo": "us", "usage.speed": "fast"}, 1.155),
    "no region": (SONNET, PLAIN | {"usage.inference_geo": "not_available"}, 0.315),
    "unknown region": (SONNET, PLAIN | {"usage.inference_geo": "moon"}, None),
    "regional host": (GPT | {"endpoint": "eu.api.openai.com"}, PLAIN, 0.2915),
    "router, with its fee of 0.14": (ROUTER, CHAT | {"model": "gpt-5.4-2026-03-05"}, 0.279),
    "router to an unknown model": (ROUTER, CHAT | {"model": "nonesuch"}, None),
    "router that names no model": (ROUTER, CHAT, None),
    "deployment": (AZURE | {"model": "prod-east"}, CHAT | {"model": "gpt-5.4"}, GPT_USD),
    "fallback, at 0.75 and 4.5": (GPT, PLAIN | {"model": "gpt-5.4-mini"}, 0.0795),
    "flat cache count": (KIMI, CHAT | {"usage.cached_tokens": 96_000}, 0.02316),
    "cache writes, at 2.5": (
        GPT | {"model": "gpt-5.6-terra"},
        PLAIN | {"usage.input_tokens_details.cache_write_tokens": 90_000},
        0.257,
    ),
    "writes for an hour, at 6": (
        SONNET,
        PLAIN
        | {"usage.cache_creation_input_tokens": 10_000}
        | {"usage.cache_creation.ephemeral_1h_input_tokens": 10_000},
        0.375,
    ),
    "reasoning outside": (GPT, THINKING, 0.325),
    "reasoning inside": (
        GPT,
        CHAT | {"usage.reasoning_tokens": 400, "usage.total_tokens": 101_000},
        GPT_USD,
    ),
    "thinking, at 1.25 and 10": (GEMINI, CHAT | {"usage.total_tokens": 105_000}, 0.175),
    "ticks": (GPT, PLAIN | {"usage.cost_in_usd_ticks": 575_000_000}, 0.0575),
    "upstream repeats the cost": (OPENROUTER, CHAT | {"usage.cost": 0.2, UPSTREAM: 0.2}, 0.2),
    "own key": (
        OPENROUTER,
        CHAT | {"usage.cost": 0.01, UPSTREAM: 0.2, "usage.is_byok": True},
        0.21,
    ),
    "Nous": (OPENROUTER | {"provider": "nous"}, CHAT | {"usage.cost": 0, UPSTREAM: 0.2}, 0.2),
    "proxy's header": (GPT, CHAT | {"header.cost": 0.4}, 0.4),
    "proxy's empty header": (GPT, CHAT | {"header.cost": 0}, GPT_USD),
}


@pytest.mark.parametrize(("route", "answer", "cost_usd"), CASES.values(), ids=CASES)
def test_the_answer_decides_the_cost_and_hermes_totals_add_nothing(tray, route, answer, cost_usd):
    call(tray.journal(), route, answer)
    tray.state().book(HERMES_COUNTS, model=route["model"], provider=route["provider"])
    total = tray.total()
    assert (total["calls"], total["cost_usd"], total["at_least"]) == (1, cost_usd, False)
    assert notices(tray) == []


@pytest.mark.parametrize(
    ("route", "answered_by"),
    [
        (GPT, "gpt-5.4-2026-03-05"),
        (GPT, "internal-build-7"),
        (GPT | {"model": "gpt-5.6"}, "gpt-5.6-sol"),
        (OPENROUTER | {"model": "anthropic/claude-opus-4.8"}, "anthropic/claude-4.8-opus-20260528"),
        (OPENROUTER | {"model": "anthropic/claude-opus-4.8-fast"}, "anthropic/claude-opus-4.8"),
        (OPENROUTER | {"model": "z-ai/glm-5.2:free"}, "z-ai/glm-5.2"),
        ({"model": "house"}, "gpt-5.4"),
    ],
)
def test_another_spelling_of_the_model_changes_nothing(tray, route, answered_by):
    journal = tray.journal()
    call(journal, route, CHAT)
    once = tray.total()["cost_usd"]
    call(journal, route, CHAT | {"model": answered_by})
    assert tray.by("model") == {route["model"]: 2 * once}


@pytest.mark.parametrize("order", ["together", "late", "early"])
def test_a_call_is_found_in_hermes_totals_by_hermes_counts(tray, order):
    journal = tray.journal()
    line = journal.call_line(None, v=2, booked=True, answer=THINKING, **GPT)
    supplement = journal.line("supplement", v=2, call=1, usage=HERMES_COUNTS)
    first, second = (supplement, line) if order == "early" else (line, supplement)
    journal.write(first)
    if order != "together":
        tray.total()
    journal.write(second)
    state = tray.state()
    for _recorded_or_not in range(2):
        state.book(HERMES_COUNTS, model="gpt-5.4", provider="openai-api")
    total = tray.total()
    assert (total["calls"], total["output_tokens"], total["cost_usd"]) == (2, 6000, 0.59)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"usage.tokens.in": 5, "usage.tokens.out": 7}, "unknown shape"),
        (["not", "a", "mapping"], "unknown shape"),
        (CHAT | {"usage.completion_tokens": 5, "usage.total_tokens": 7}, "do not add up"),
        (CHAT | {"usage.cached_tokens": 100_001}, "do not add up"),
        (CHAT | {"usage.prompt_tokens": -1}, "do not add up"),
        (CHAT | {"usage.prompt_tokens": 1e300}, "do not add up"),
    ],
)
def test_a_block_that_cannot_be_trusted_is_a_notice_and_hermes_counts_stand(
    tray, answer, complaint
):
    call(tray.journal(), GPT, answer)
    (notice,) = notices(tray)
    assert complaint in notice
    assert "gpt-5.4" in notice
    assert tray.total()["cost_usd"] == GPT_USD


def test_cache_counts_that_only_hermes_found_are_kept(tray):
    tray.journal().call(reported={"prompt": 10_000, "completion": 500})
    assert tray.total()["cache_read_tokens"] == 9000


def test_a_better_interpretation_corrects_stored_calls_and_no_others(tray, monkeypatch):
    journal = tray.journal()
    call(journal, KIMI, CHAT | {"usage.hits": 96_000})
    call(journal, {}, CHAT, session="house")
    assert tray.by("model")["kimi-k2.6"] == 0.099
    house_usd = tray.by("model")["house"]
    tray.price_house(times=2)
    monkeypatch.setitem(block._COUNT_AT, "usage.hits", "cache_read")
    monkeypatch.setattr(rereading, "interpretation_stamp", lambda: "better")
    with tray.workspace().ledger.writing() as transaction:
        transaction.set_meta("release", "the one before")
    assert tray.by("model") == {"kimi-k2.6": 0.02316, "house": house_usd}


@pytest.mark.parametrize(
    ("fields", "calls"),
    [({"booked": True}, 1), ({"booked": False}, 2), ({"v": 1, "booked": True}, 2)],
)
def test_the_bridge_says_whether_hermes_booked_a_review(tray, fields, calls):
    call(tray.journal(), {}, CHAT, purpose="background_review", **fields)
    tray.state().book(HERMES_COUNTS)
    assert tray.total()["calls"] == calls


def test_counts_that_hermes_dropped_make_the_total_a_lower_bound(tray):
    call(tray.journal(), SONNET, None, is_partial=True)
    assert tray.total()["at_least"]


def test_a_local_runtimes_signature_settles_earlier_calls_too(bare_tray):
    route = {"provider": "custom", "endpoint": "192.168.1.9:9931", "model": "my-tune"}
    journal = bare_tray.journal()
    call(journal, route, CHAT)
    bare_tray.total()
    call(journal, route, CHAT | {"timings.predicted_ms": 20.5, "model": "/models/a.gguf"})
    total = bare_tray.total()
    assert (total["cost_usd"], total["unpriced_tokens"]) == (0, 0)


def test_the_tier_survives_replay_folding_and_repricing(tray):
    journal = tray.journal()
    call(journal, GPT, PRIORITY)
    call(journal, GPT, PLAIN, at=NOON + 1)
    assert tray.total()["cost_usd"] == 0.795
    replayed = tray("replay", "--range", "7d", "--model", "gpt-5.4-mini")
    assert replayed["after"]["cost_usd"] == 0.2385
    tray.now += 86_400
    assert tray("clear-history", "--yes")["cleared_sessions"] == 1
    tray("rates", "set", "--model", "gpt-5.4", "--input", 1, "--output", 10, "--reprice")
    assert tray.total()["cost_usd"] == 0.33


def test_the_tier_and_region_reach_another_machine(bare_tray):
    server = Server(bare_tray.folder / "server")
    call(server.journal(), OPUS, PLAIN | {"usage.inference_geo": "us", "usage.speed": "fast"})
    server.add_to(bare_tray)
    server.close()
    (used,) = bare_tray("rates", "list")["in_use"]
    assert (used["service_tier"], used["region"]) == ("fast", "us")
    bare_tray("rates", "set", "--model", "claude-opus-5", "--input", 1, "--output", 10, "--reprice")
    assert bare_tray.total()["cost_usd"] == 0.242


def test_a_call_in_a_tier_comes_off_its_own_models_total(tray):
    state = tray.state()
    state.book(HERMES_COUNTS, at=NOON - 600, model="a-house")
    state.book(HERMES_COUNTS, model="gpt-5.4", provider="openai-api", url="")
    tray.total()
    tray.now += 3600
    call(tray.journal(), GPT, PRIORITY)
    assert tray.by("model", "calls") == {"a-house": 1, "gpt-5.4": 1}


@pytest.mark.parametrize(
    ("cache", "is_lower_bound"), [({}, True), ({"usage.cache_read_input_tokens": 0}, False)]
)
def test_a_converse_answer_without_cache_counts_is_a_lower_bound(tray, cache, is_lower_bound):
    call(tray.journal(), {"api": "bedrock_converse"}, CHAT | cache)
    assert tray.total()["at_least"] is is_lower_bound
