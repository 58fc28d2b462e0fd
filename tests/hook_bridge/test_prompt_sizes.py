import json

import pytest

from hook_bridge.message_sizes import text_bytes
from tests.rigs.fake_hermes import journal_records

CALL = {"id": "1", "function": {"name": "terminal", "arguments": "x" * 12}}
SHAPES = {
    "chat": {
        "tools": [{"function": {"name": "terminal"}}],
        "messages": [
            {"role": "system", "content": "s" * 100},
            {
                "role": "user",
                "content": [{"type": "text", "text": "u" * 20}, {"type": "image_url"}],
            },
            {"role": "assistant", "content": "a" * 30, "tool_calls": [CALL]},
            {"role": "tool", "tool_call_id": "1", "content": "r" * 400},
        ],
    },
    "anthropic": {
        "tools": [{"name": "terminal"}],
        "system": [{"type": "text", "text": "s" * 100}],
        "messages": [
            {"role": "user", "content": [{"type": "text", "text": "u" * 20}, {"type": "image"}]},
            {
                "role": "assistant",
                "content": [
                    {"type": "text", "text": "a" * 30},
                    {"type": "tool_use", "id": "1", "name": "terminal", "input": {"ab": "cdef"}},
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "content": "r" * 400}],
            },
        ],
    },
    "responses": {
        "tools": [{"type": "function", "name": "terminal"}],
        "instructions": "s" * 100,
        "input": [
            {
                "role": "user",
                "content": [{"type": "input_text", "text": "u" * 20}, {"type": "input_image"}],
            },
            {"role": "assistant", "content": "a" * 30},
            {"type": "function_call", "call_id": "1", "name": "terminal", "arguments": "x" * 12},
            {"type": "function_call_output", "call_id": "1", "output": "r" * 400},
        ],
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_request_shape_gives_the_same_sizes(hermes, tray, shape):
    hermes.call(request=SHAPES[shape])
    prompt = journal_records(tray.home, "call")[0]["prompt"]
    expected = {"system:guidance": 100, "user": 20, "assistant": 30, "tool_calls": 8 + 12}
    assert prompt["parts"] == {**expected, "result:terminal": 400}
    assert prompt["images"] == {"user": 1}
    sizes = journal_records(tray.home, "toolset")[0]["sizes"]
    assert sizes == {"terminal": len(json.dumps(SHAPES[shape]["tools"][0]))}


def test_the_system_prompt_is_split_at_hermes_markers(hermes, tray):
    skills = "## Skills (mandatory)\n<available_skills>\n    - tea: Brew.\n"
    memory = "═" * 46 + "\nMEMORY (notes)\n"
    text = "You are Hermes.\n" + skills + "</available_skills>" + memory
    hermes.call(request={"messages": [{"role": "system", "content": text}]})
    parts = journal_records(tray.home, "call")[0]["prompt"]["parts"]
    assert parts == {
        "system:guidance": 16 + 19,
        "system:skills_index": len(skills),
        "system:memory": len(memory.encode()),
    }


def test_a_tool_name_that_the_model_invented_is_not_kept(hermes, tray):
    call = {"id": "1", "function": {"name": "the_users_secret", "arguments": ""}}
    result = {"role": "tool", "tool_call_id": "1", "content": "no such tool"}
    hermes.call(request={"messages": [{"role": "assistant", "tool_calls": [call]}, result]})
    assert "secret" not in json.dumps(journal_records(tray.home))


def test_the_cache_lifetime_in_force_is_recorded_with_the_call(hermes, tray):
    block = {"type": "text", "text": "s", "cache_control": {"type": "ephemeral", "ttl": "1h"}}
    hermes.call(request={"system": [block], "messages": []})
    assert journal_records(tray.home, "call")[0]["cache_ttl"] == "1h"


def test_long_chinese_text_is_sized_in_bytes():
    assert text_bytes("汉字" * 5000) == 30_000
