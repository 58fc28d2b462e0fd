import ast
import os
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

import hook_bridge
from hook_bridge import journal
from hook_bridge.endpoint import endpoint_of
from tests.rigs.fake_hermes import FakeHermes, OldHermes, answer, journal_records

FOLDER = Path(hook_bridge.__file__).parent
# The guard itself, and what Hermes calls directly.
BOUNDARY = {"llm_execution", "guarded", "guard", "name_of"}


def play_turn(hermes):
    response, error = answer(tool="terminal"), ValueError("from the provider")
    hermes.fire("pre_llm_call", user_message="hello")
    with pytest.raises(ValueError, match="from the provider") as raised:
        hermes.attempt(error)
    assert raised.value is error
    assert hermes.call(response) is response
    hermes.fire("post_tool_call", tool_name="terminal", result="{}", duration_ms=1)
    hermes.fire("on_session_end", completed=True)
    assert hermes.calls == 2


def test_a_fault_in_any_function_changes_nothing_for_hermes(tray):
    faulted = set()
    for target in range(1, 1000):
        hermes, entered = FakeHermes(), []

        def tracer(frame, event, _argument, entered=entered, target=target):
            code = frame.f_code
            is_step = code.co_name.isidentifier() and code.co_name not in BOUNDARY
            if is_step and code.co_filename.startswith(str(FOLDER)):
                entered.append(code.co_name)
                if len(entered) == target:
                    faulted.add(code.co_name)
                    raise MemoryError

        before = sys.gettrace()
        sys.settrace(tracer)
        try:
            play_turn(hermes)
        finally:
            sys.settrace(before)
        if len(entered) < target:
            break
    assert {"measure", "_write", "notify", "copy_of", "booked", "begin"} <= faulted


def test_five_errors_in_a_row_stop_one_session_and_leave_a_gap(hermes, tray, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(journal.Journal, "_write", lambda *_: 1 / 0)
        for _ in range(5):
            hermes.fire("pre_llm_call")
    hermes.call()
    hermes.call(session_id="s2")
    assert tray.by("session", "calls") == {"s2": 1}
    assert "gap" in [notice["kind"] for notice in tray("status")["notices"]]
    assert "stopped recording session s1" in tray.run("doctor").out
    assert len(caplog.records) == 1


def test_a_request_of_an_unknown_shape_still_counts(hermes, tray):
    for _ in range(7):
        hermes.call(request={"messages": [42]})
    assert tray.total()["calls"] == 7


def test_a_torn_append_costs_only_its_own_record(hermes, tray, monkeypatch):
    hermes.call()
    real_write = os.write
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", lambda descriptor, data: real_write(descriptor, data[:30]))
        hermes.fire("pre_llm_call")
    hermes.call()
    assert tray.total()["calls"] == 2
    assert {notice["kind"] for notice in tray("status")["notices"]} == {"rejected", "lost"}


def test_an_unread_journal_is_capped_with_one_gap(hermes, tray, monkeypatch):
    monkeypatch.setattr(journal, "CAP_BYTES", 3000)
    for _ in range(50):
        hermes.call()
    assert [gap["reason"] for gap in journal_records(tray.home, "gap")] == ["journal_full"]
    assert sum(file.stat().st_size for file in tray.home.rglob("*.jsonl")) < 4000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_writes_under_its_own_identity(hermes, tray):
    hermes.call()
    if (child := os.fork()) == 0:
        hermes.call()
        os._exit(0)
    os.waitpid(child, 0)
    hermes.call()
    assert tray.total()["calls"] == 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_the_bridges_files_are_the_owners_alone(hermes, tray):
    hermes.call()
    folder = tray.home / "plugin-data" / "hermes-tray"
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}


def test_the_manifest_declares_what_is_registered_and_nothing_that_can_block(newer, tray):
    manifest = YAML(typ="safe").load((FOLDER / "plugin.yaml").read_text("utf-8"))
    assert newer.hooks.keys() == set(manifest["provides_hooks"])
    assert "pre_tool_call" not in newer.hooks | OldHermes().hooks
    assert "pre_api_request" not in newer.hooks
    assert manifest["provides_middleware"] == ["llm_execution"]
    assert manifest["version"] == journal.BRIDGE_VERSION
    assert not list(tray.home.iterdir())


def test_the_bridge_imports_only_the_standard_library():
    nodes = [
        node for path in FOLDER.glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    ]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {name.partition(".")[0] for name in names} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("https://user:key@API.z.ai:443/api/coding/SECRET/v4?key=SECRET", "api.z.ai/coding"),
        ("http://[::1]:11434/v1/", "[::1]:11434"),
        ("http://host:port/", ""),
    ],
)
def test_a_url_keeps_its_host_and_the_parts_that_decide_a_route(url, kept):
    assert endpoint_of(url) == kept
