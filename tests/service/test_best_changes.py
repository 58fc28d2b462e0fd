import shlex

import pytest

from tests.rigs.conversations import BUILT_IN, SONNET, Conversation
from tests.service.test_suggestions import IDLE, sessions


def best(tray, *options):
    return {one["title"]: one for one in tray("replay", *options)["best_changes"]}


def test_with_no_change_it_lists_the_best_and_each_replays_to_the_same_saving(tray):
    for one in sessions(tray, tools=IDLE, **SONNET):
        one.call(result=60_000).calls(3, hit=0, pause_s=600)
    listed, text = list(best(tray).values()), tray.run("replay").out
    savings = [one["saved_usd"] for one in listed]
    assert (len(listed), savings) == (4, sorted(savings, reverse=True))
    assert "$0.00" not in text
    lines = [line for line in text.splitlines() if " --" in line]
    for line, one in zip(lines, listed, strict=True):
        replayed = tray("replay", *shlex.split(line[line.index(" --") :]))
        assert replayed["saved_usd"] == one["saved_usd"]


def test_one_job_is_tried_on_a_cheaper_model(tray):
    journal = tray.journal()
    Conversation(journal, "cron_news_20261014_120000", **SONNET).call()
    Conversation(journal, "chat", **SONNET).calls(9)
    # 11,100 tokens written at $3.75 and 100 of output at $15; Haiku costs a third.
    cost = (11_100 * 3.75 + 100 * 15) / 1e6
    saved = best(tray, "--only", "job=news")["Run on claude-haiku-4-5"]["saved_usd"]
    assert saved == pytest.approx(cost * 2 / 3)


def test_tools_in_use_and_changes_that_save_nothing_are_not_offered(tray):
    for one in sessions(tray, tools={**BUILT_IN, "browser_click": 9000}):
        one.calls(3, tool="browser_click")
    assert best(tray) == {}
    assert "None of the usual changes" in tray.run("replay").out


def test_the_models_to_try_are_those_in_use_and_then_their_providers(tray):
    sessions(tray, 1, **SONNET)[0].call()
    models = tray("replay", "--list-models")["models"]
    assert (models[0], "claude-haiku-4-5" in models) == (SONNET["model"], True)
    others = tray("replay", "--list-models", "--provider", "openai-api")["models"]
    assert "gpt-5" in others
    assert not [model for model in others if "claude" in model or "embed" in model]
