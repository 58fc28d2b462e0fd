"""One request is one record, by however many ways it reaches the bridge."""

import shutil
import sys
import time
from types import SimpleNamespace

import pytest

import hook_bridge
from tests.rigs.fake_hermes import (
    CONTEXT,
    HOOK_USAGE,
    REQUEST,
    NewerHermes,
    answer,
    journal_records,
)

MIXTURE = {"provider": "moa", "model": "panel", "base_url": "moa://local"}


def recorded(tray, *keys):
    return [tuple(map(call.get, keys)) for call in journal_records(tray.home, "call")]


def test_a_reload_in_mid_call_records_it_once(newer, tray):
    def reload():
        newer.load()
        return answer()

    newer.fire("pre_llm_call")
    newer.call(reload)
    newer.fire("on_session_end", completed=True)
    assert recorded(tray, "v", "purpose", "booked") == [(2, "main", True)]
    assert (tray.total()["calls"], tray.total()["cost_usd"]) == (1, 0.0088)


def test_two_loaded_copies_record_each_event_once(newer, tray):
    outer = newer.middleware
    hook_bridge.register(newer)
    newer.fire("pre_llm_call")
    context = {**CONTEXT, "api_request_id": "r1"}
    outer(request=REQUEST, next_call=lambda _request: newer.attempt(answer()), **context)
    newer.fire("post_api_request", api_request_id="r1", usage=HOOK_USAGE)
    newer.fire("post_tool_call", tool_name="terminal", tool_call_id="t1")
    newer.side_call("compression")
    kinds = [r["kind"] for r in journal_records(tray.home) if r["kind"] != "toolset"]
    assert kinds == ["writer", "turn_start", "call", "supplement", "tool", "call"]


def test_a_call_that_began_before_the_bridge_was_loaded_is_left_to_hermes_totals(newer, tray):
    newer.fire("post_api_request", usage=HOOK_USAGE, started_at=time.time() - 60)
    assert recorded(tray, "outcome") == []


def test_an_isolated_host_counts_through_hooks(tray, monkeypatch):
    monkeypatch.setenv("HERMES_PLUGIN_HOST_PROCESS", "1")
    hermes = NewerHermes(monkeypatch)
    for hook in ("pre_llm_call", "pre_api_request", "post_api_request"):
        hermes.fire(hook, api_request_id="r1", usage=HOOK_USAGE)
    assert not hasattr(hermes, "middleware")
    assert recorded(tray, "outcome", "booked") == [("ok", True)]
    assert journal_records(tray.home, "turn_start")[0]["project"] == ""


def test_a_fork_is_booked_and_its_tools_are_not_the_users(newer, tray):
    newer.call(turn_id="fork")
    newer.fire("post_tool_call", turn_id="fork", tool_name="memory")
    assert recorded(tray, "purpose", "booked") == [("background_review", True)]
    assert journal_records(tray.home, "tool") == []


def test_a_cut_answer_is_not_booked(hermes, tray):
    hermes.attempt(answer("length"))
    assert recorded(tray, "booked") == [(False,)]


@pytest.mark.parametrize(
    ("task", "session", "booked"),
    [("vision", "s1", True), ("vision", "", False), ("unknown", "s1", False)],
)
def test_a_side_call_is_booked_if_it_has_a_task_and_a_session(newer, tray, task, session, booked):
    newer.side_call(task, session_id=session)
    assert recorded(tray, "booked") == [(booked,)]


@pytest.mark.parametrize(
    ("url", "main_api", "is_partial"),
    [
        ("https://api.anthropic.com", "chat_completions", True),
        ("https://api.minimax.io/anthropic/", "chat_completions", True),
        (CONTEXT["base_url"], "anthropic_messages", True),
        (CONTEXT["base_url"], "chat_completions", False),
    ],
)
def test_a_side_call_on_anthropics_api_is_partial(newer, tray, url, main_api, is_partial):
    newer.fire("pre_llm_call")
    newer.call(api_mode=main_api)
    newer.side_call("title_generation", {"input_tokens": 9, "output_tokens": 1}, base_url=url)
    assert recorded(tray, "is_partial")[-1] == (is_partial,)


@pytest.mark.parametrize("hooks_of_b", [("pre", "post"), ("pre",), ("post",), ()], ids=str)
def test_members_count_once_whichever_hooks_are_dropped(newer, tray, hooks_of_b):
    def aggregate():
        newer.side_call("moa_aggregator", model="chief")
        return answer()

    listed = [{"provider": "custom", "model": model, "usage": HOOK_USAGE} for model in "ab"]
    newer.fire("pre_llm_call")
    newer.side_call("moa_reference", model="a")
    newer.side_call("moa_reference", model="b", hooks=hooks_of_b)
    for _step_on_the_same_advice in range(2):
        newer.call(aggregate, hook={"moa_references": listed}, **MIXTURE)
    assert sorted(recorded(tray, "model", "provider", "booked")) == [
        (model, "custom", True) for model in ("a", "b", "chief", "chief")
    ]


def test_without_side_call_hooks_members_come_from_the_mixtures_client(hermes, tray, monkeypatch):
    def resolve(slot):
        return {**slot, "base_url": f"https://{slot['model']}.example/v1", "api_key": "hidden"}

    monkeypatch.setitem(sys.modules, "agent.moa_loop", SimpleNamespace(_slot_runtime=resolve))
    account = SimpleNamespace(provider="custom:lab", model="a", usage=HOOK_USAGE)
    client = SimpleNamespace(
        last_aggregator_slot={"provider": "zai", "model": "chief"},
        _ref_cache_outputs=[("a", "advice", account)],
    )
    chat = SimpleNamespace(completions=client)
    agent = SimpleNamespace(api_mode="chat_completions", client=SimpleNamespace(chat=chat))
    for question in ("first", "first", "second"):
        agent.client.chat.completions._ref_cache_key = question
        hermes.call(**MIXTURE)
    member, chief = ("custom", "a.example"), ("zai", "chief.example")
    assert recorded(tray, "provider", "endpoint") == [member, chief, chief, member, chief]
    assert "hidden" not in str(journal_records(tray.home))


def test_a_deleted_profiles_journal_stays_in_the_root(hermes, tray, monkeypatch):
    work = tray.home / "profiles" / "work"
    work.mkdir(parents=True)
    monkeypatch.setenv("HERMES_HOME", str(work))
    hermes.call()
    shutil.rmtree(work)
    assert tray.total()["cost_usd"] == 0.0088


def test_a_journal_that_cannot_be_linked_is_still_written(hermes, tray, monkeypatch):
    work = tray.home / "profiles" / "work"
    work.mkdir(parents=True)
    (tray.home / "plugin-data").touch()
    monkeypatch.setenv("HERMES_HOME", str(work))
    hermes.call()
    assert len(journal_records(work, "call")) == 1
