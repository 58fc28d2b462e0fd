import json
import sys
from types import SimpleNamespace

import pytest

from hook_bridge.message_sizes import text_bytes
from tests.rigs.fake_hermes import journal_records

CALL = {"id": "1", "function": {"name": "terminal", "arguments": "x" * 12}}
CACHE_POINT = {"cachePoint": {"type": "default"}}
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
    "converse": {
        "modelId": "nova",
        "toolConfig": {"tools": [{"toolSpec": {"name": "terminal"}}, CACHE_POINT]},
        "system": [{"text": "s" * 100}, CACHE_POINT],
        "messages": [
            {
                "role": "user",
                "content": [{"text": "u" * 20}, {"image": {"source": {"bytes": b"x"}}}],
            },
            {
                "role": "assistant",
                "content": [
                    {"text": "a" * 30},
                    {"toolUse": {"toolUseId": "1", "name": "terminal", "input": {"ab": "cdef"}}},
                ],
            },
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "1", "content": [{"text": "r" * 400}]}}],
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
    tools = SHAPES[shape].get("toolConfig", SHAPES[shape])["tools"]
    assert sizes == {"terminal": len(json.dumps(tools[0]))}


@pytest.mark.parametrize("heading", ["## Skills (mandatory)\n", "## Skills\nScan them.\n", ""])
def test_the_system_prompt_is_split_at_hermes_markers(hermes, tray, heading):
    skills = heading + "<available_skills>\n    - tea: Brew.\n"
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


def parts_of(hermes, tray, **request):
    hermes.call(request=request)
    return journal_records(tray.home, "call")[0]["prompt"]["parts"]


def test_a_skills_heading_in_the_users_own_text_is_not_the_index(hermes, tray):
    own, index = "## Skills\nI juggle.\n", "## Skills\n<available_skills>\n"
    parts = parts_of(hermes, tray, system=own + index, messages=[])
    assert parts == {"system:guidance": len(own), "system:skills_index": len(index)}


CATALOGUE = [
    "Search more tools.\n\nDeferred tool catalog (call schemas via `tool_describe`):",
    "big (90 tools — names not listed; discover via `tool_search`)",
    "files tools (2):",
    "- mcp__files__read: Read a file: any file.",
    "- mcp__files__stat",
    "todo tools (2):",
    "todo_list, todo_more",
]
DEFERRING = [
    {"function": {"name": "tool_search", "description": "\n".join(CATALOGUE)}},
    {"function": {"name": "tool_describe"}},
    {"function": {"name": "tool_call"}},
]


def test_each_deferred_tool_is_sized_by_its_entry_in_the_catalogue(hermes, tray):
    hermes.call(request={"tools": DEFERRING[:1], "messages": []})
    sizes = journal_records(tray.home, "toolset")[0]["sizes"]
    assert sum(sizes.values()) == len(json.dumps(DEFERRING[0], ensure_ascii=False).encode())
    del sizes["tool_search"]
    assert sizes == {
        "group:big": 64,
        "mcp__files__read": 17 + 43,
        "mcp__files__stat": 19,
        "todo_list": (16 + 21) // 2,
        "todo_more": (16 + 21) // 2,
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("tool_call", {"calls": [{"name": "mcp__files__read"}]}, {"result:mcp__files__read": 400}),
        ("tool_call", {"name": "mcp__big__find"}, {"result:mcp__big__find": 400}),
        ("tool_call", {"name": "the_users_secret"}, {"result:tool_call": 400}),
        ("tool_call", "{broken", {"result:tool_call": 400}),
        (
            "tool_describe",
            {"names": ["mcp__files__read", "todo_list"]},
            {"loaded:mcp__files__read": 200, "loaded:todo_list": 200},
        ),
    ],
)
def test_a_result_belongs_to_the_deferred_tool_if_hermes_has_it(
    hermes, tray, monkeypatch, tool, arguments, expected
):
    registry = SimpleNamespace(get_entry={"mcp__big__find": object()}.get)
    monkeypatch.setitem(sys.modules, "tools.registry", SimpleNamespace(registry=registry))
    call = {"id": "1", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    result = {"role": "tool", "tool_call_id": "1", "content": "r" * 400}
    messages = [{"role": "assistant", "tool_calls": [call]}, result]
    parts = parts_of(hermes, tray, tools=DEFERRING, messages=messages)
    del parts["tool_calls"]
    assert parts == expected


TEXT = "private " * 1000


@pytest.mark.parametrize(
    "request_",
    [
        {"contents": [{"role": "user", "parts": [{"text": TEXT}]}]},
        {"messages": [], "history": [TEXT]},
        {"messages": [{"role": "narrator", "content": TEXT}]},
        {"messages": [{"role": "user", "parts": [TEXT]}]},
        {"messages": [{"role": "user", "content": {"words": TEXT}}]},
        {"messages": [{"role": "user", "content": [{"type": "scroll", "text": TEXT}]}]},
        {"messages": [{"role": "user", "content": [{"scroll": TEXT}]}]},
        {"messages": [{"role": "system", "content": TEXT}]},
        {"messages": [TEXT]},
    ],
)
def test_what_has_an_unknown_shape_is_sized_as_unknown(hermes, tray, request_):
    assert parts_of(hermes, tray, **request_) == {"unknown": pytest.approx(8000, abs=60)}
    assert "private" not in json.dumps(journal_records(tray.home))


def test_settings_beside_the_conversation_are_no_unknown_shape(hermes, tray):
    settings = {"model": "m", "extra_body": {"reasoning": {"effort": "low"}}, "timeout": object()}
    messages = [{"role": "developer", "content": TEXT + "Conversation started: today"}]
    assert "unknown" not in parts_of(hermes, tray, messages=messages, **settings)
