import threading
import time
from types import SimpleNamespace

import pytest

from tests.rigs.fake_hermes import HOOK_USAGE, OldHermes, answer, journal_records


class ProviderError(Exception):
    status_code = 429


def test_a_call_and_its_supplement_are_one_call(hermes, tray):
    hermes.call(answer(cost=0.03))
    session = tray("status")["session"]
    assert (session["llm_calls"], session["cost_usd"], session["tps"]) == (1, 0.03, 100)


def test_a_retried_call_is_timed_by_the_attempt_that_succeeded(hermes, tray):
    with pytest.raises(ProviderError):
        hermes.attempt(ProviderError())
    hermes.attempt(answer())
    hermes.fire("post_api_request", api_request_id="r1", usage=HOOK_USAGE, api_duration=35)
    failed, answered = tray("sessions", "s1")["calls"]
    assert (failed["failed_calls"], failed["http_status"]) == (1, 429)
    assert answered["duration_ms"] < 35_000


def test_an_answer_cut_at_the_limit_counts_although_no_hook_follows(hermes, tray):
    hermes.attempt(answer("length"))
    assert tray.total()["cost_usd"] == 0.0088


def test_an_interrupted_call_has_unknown_usage_and_is_no_failure(hermes, tray):
    with pytest.raises(KeyboardInterrupt):
        hermes.attempt(KeyboardInterrupt())
    total = tray.total()
    assert (total["calls"], total["failed_calls"], total["output_tokens"]) == (1, 0, None)


@pytest.mark.parametrize(
    ("api", "usage"),
    [
        ("anthropic_messages", {"input_tokens": 1000, "cache_read_input_tokens": 9000}),
        (
            "codex_responses",
            {"input_tokens": 10_000, "input_tokens_details": {"cached_tokens": 9000}},
        ),
        ("chat_completions", {"prompt_tokens": 10_000, "prompt_cache_hit_tokens": 9000}),
    ],
)
def test_each_api_shape_gives_the_same_tokens(hermes, tray, api, usage):
    hermes.attempt(SimpleNamespace(usage={**usage, "output_tokens": 500}), api_mode=api)
    total = tray.total()
    assert (total["input_tokens"], total["cost_usd"], total["reasoning_tokens"]) == (
        1000,
        0.0088,
        None,
    )


def test_with_the_users_own_key_the_charge_is_the_fee_plus_the_providers(hermes, tray):
    hermes.call(answer(cost=0.001, is_byok=True, cost_details={"upstream_inference_cost": 0.02}))
    assert tray.total()["cost_usd"] == 0.021


def test_first_chunk_at_counts_from_the_attempt_not_from_the_first_try(hermes, tray):
    before = time.time()
    hermes.attempt(answer())
    after = time.time()
    late = {"started_at": before - 30, "first_chunk_at": after + 0.8}
    hermes.fire("post_api_request", api_request_id="r1", usage=HOOK_USAGE, **late)
    ttft = tray("status")["session"]["ttft_ms"]
    assert ttft["samples"] == 1
    assert 799 <= ttft["median"] <= 801 + 1000 * (after - before)


@pytest.mark.parametrize("session", ["s1", ""])
def test_an_auxiliary_call_counts_once_under_its_task(hermes, tray, session):
    call = {"aux_task": "compression", "api_request_id": "aux", "session_id": session}
    hermes.fire("pre_auxiliary_call", **call, streaming=False)
    hermes.fire("post_auxiliary_call", **call, usage=HOOK_USAGE, error=None, error_type=None)
    if session:
        tray.state().book(at=time.time(), task="compression", provider="auto", model="house-0314")
    assert tray.by("purpose") == {"compression": 0.0088}


def test_a_review_on_a_worker_thread_is_known_by_its_opening(hermes, tray):
    opening = "Review the conversation above and consider saving to memory if appropriate."
    for step in (
        lambda: hermes.fire("pre_llm_call", user_message=opening),
        hermes.call,
        lambda: hermes.fire("on_session_end", completed=True),
    ):
        worker = threading.Thread(target=step)
        worker.start()
        worker.join()
    assert [call["booked"] for call in journal_records(tray.home, "call")] == [False]
    session = tray("status")["session"]
    assert tray.by("purpose") == {"background_review": 0.0088}
    assert (session["turns"], session["tps"], session["cost_usd"]) == (0, None, 0.0088)


def test_without_middleware_an_attempt_that_no_hook_ends_still_counts(tray):
    hermes = OldHermes()
    hermes.fire("pre_api_request", turn_id=None)
    hermes.fire("pre_api_request", turn_id=None)
    hermes.fire("post_api_request", turn_id=None, usage=HOOK_USAGE, api_duration=35)
    calls = journal_records(tray.home, "call")
    assert [(c["outcome"], c["duration_ms"] is None) for c in calls] == [
        ("error", True),
        ("ok", False),
    ]


@pytest.mark.parametrize(
    ("status", "result", "errors"),
    [
        ("ok", '{"output": "hi", "exit_code": 0, "error": null}', 0),
        ("ok", '{"output": "' + "x" * 5000 + '", "exit_code": 3, "error": null}', 1),
        ("ok", '{"content": "{\\"exit_code\\": 3}"}', 0),
        ("error", "{}", 1),
        (None, '{"error": "no such file"}', 1),
    ],
    ids=range(5),
)
def test_a_tool_fails_by_its_status_or_its_exit_code(hermes, tray, status, result, errors):
    hermes.fire(
        "post_tool_call", tool_name="terminal", status=status, result=result, duration_ms=40
    )
    expected = {"name": "terminal", "count": 1, "errors": errors, "duration_ms": 40}
    assert tray("status")["session"]["tools"] == [expected]


@pytest.mark.parametrize(
    ("limit", "compresses", "expected"),
    [
        (200_000, True, (200_000, 100_000)),
        (200_000, False, (200_000, None)),
        (10**12, True, (None, None)),
        (0, True, (None, None)),
    ],
)
def test_the_context_limits_are_the_calling_agents_own(hermes, tray, limit, compresses, expected):
    compressor = SimpleNamespace(context_length=limit, threshold_tokens=limit // 2)

    def run_turn(agent):
        hermes.call()

    run_turn(SimpleNamespace(context_compressor=compressor, compression_enabled=compresses))
    (call,) = journal_records(tray.home, "call")
    assert (call["context_limit"], call["compress_at"]) == expected


@pytest.mark.parametrize("is_read_between", [False, True])
def test_hermes_preparation_is_no_part_of_decode_speed(newer, tray, monkeypatch, is_read_between):
    began_at = tray.now - 10
    monkeypatch.setattr(time, "time", lambda: began_at)

    def stream():
        monkeypatch.setattr(time, "time", lambda: began_at + 3)
        return answer(completion_tokens=501)

    newer.fire("pre_llm_call")
    newer.attempt(stream)
    if is_read_between:
        tray("status")
    newer.fire("post_api_request", api_request_id="r1", api_duration=4, first_chunk_at=began_at + 1)
    (row,) = tray("speed", "--range", "all")["rows"]
    assert row["decode_tps"] == 500 / 2
