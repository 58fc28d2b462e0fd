from tests.rigs.conversations import BUILT_IN, Conversation
from tests.rigs.sources import DAY, NOON
from tray_app.service.features.tokens.breakdown import unknown_prompt_shapes


def categories(tray):
    return {category["id"]: category["tokens"] for category in tray("tokens")["categories"]}


def plans(tray):
    return {found["fingerprint"]: found["plan"] for found in tray("suggestions")["suggestions"]}


def test_deferred_tools_count_for_their_server_when_listed_and_when_loaded(tray):
    (tray.home / "config.yaml").write_text("mcp_servers: {files: {}, big: {}}")
    tools = {**BUILT_IN, "mcp__files__read": 400, "group:big": 80, "group:todo": 40}
    conversation = Conversation(tray.journal(), "s", tools=tools)
    conversation.parts["loaded:mcp__files__read"] = 2000
    conversation.call()
    tokens = categories(tray)
    assert (tokens["tool_schemas.mcp.files"], tokens["tool_schemas.mcp.big"]) == (600, 20)
    assert (tokens["tool_schemas.builtin"], tokens["tool_results"]) == (10_010, 0)


def test_a_renamed_tool_is_found_under_its_toolset_and_one_shot_runs_use_the_clis(tray):
    journal, tools = tray.journal(), {**BUILT_IN, "todo_list": 9000, "cronjob_manage": 9000}
    for n in range(3):
        Conversation(journal, f"s{n}", tools=tools, source="oneshot").calls(3)
    assert {name: plan.splitlines()[-1] for name, plan in plans(tray).items()} == {
        "toolset:todo": "hermes tools disable todo --platform cli",
        "toolset:cronjob": "hermes tools disable cronjob --platform cli",
    }


def test_an_unknown_shape_stays_unattributed_and_no_suggestion_rests_on_its_calls(tray):
    journal, tools = tray.journal(), {**BUILT_IN, "mcp__idle__x": 9000}
    for n in range(3):
        conversation = Conversation(journal, f"s{n}", tools=tools, system=90_000)
        conversation.parts["unknown"] = 8000
        conversation.call()
    assert (categories(tray)["unattributed"], plans(tray)) == (3 * 2000, {})
    assert unknown_prompt_shapes(tray.workspace()) == ["house"]


def test_a_huge_unknown_block_takes_only_the_tokens_that_the_rest_leaves(tray):
    sizes = {"toolset": "t", "parts": {"user": 10_000, "unknown": 9_000_000}}
    tray.journal().call((3400, 0, 0, 1, 0), prompt=sizes)
    tokens = categories(tray)
    assert (tokens["history.user"], tokens["unattributed"]) == (2400, 1000)


def test_known_shapes_and_old_calls_are_not_reported(tray):
    journal = tray.journal()
    Conversation(journal, "new").call()
    old = Conversation(journal, "old", NOON - 8 * DAY)
    old.parts["unknown"] = 8000
    old.call()
    tray("tokens")
    assert unknown_prompt_shapes(tray.workspace()) == []
