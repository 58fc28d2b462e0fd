import json
import shlex
import sys
import time

import pytest

from tests.rigs.conversations import BUILT_IN, Conversation
from tests.rigs.hermes import RealHermes, mcp_server, tool_call
from tests.rigs.model_server import Step
from tests.rigs.sources import Journal

pytestmark = pytest.mark.end_to_end
FULL_MARKS = {
    "evidence": 3,
    "specific_plan": 2,
    "credible_saving": 2,
    "risk_stated": 2,
    "not_duplicate": 1,
}
VAGUE = {"evidence": 1, "specific_plan": 1, "not_duplicate": 1}


def findings(hermes):
    return {s["fingerprint"]: s for s in hermes.tray("suggestions", "--json")["suggestions"]}


def test_an_idle_mcp_server_is_found_after_three_sessions_and_its_plan_works(tmp_path):
    servers = {"mcp_servers": {"tiny-used": mcp_server(3), "tiny-idle": mcp_server(5)}}
    steps = [tool_call("mcp__tiny_used__echo_text", text="ping")]
    with RealHermes(tmp_path, steps, config=servers) as hermes:
        hermes.tray("connect")
        for _session in range(3):
            assert not findings(hermes)
            hermes.run("chat", "-q", "hello")
        found = findings(hermes)
        assert "mcp:tiny-used" not in found
        before = [request for request in hermes.served if request["tool_count"]]
        for fingerprint, gone in (
            ("mcp:tiny-idle", "tiny_idle"),
            ("toolset:delegation", "delegate_task"),
        ):
            hermes.run(*shlex.split(found[fingerprint]["plan"].splitlines()[-1])[1:])
            hermes.run("chat", "-q", "hello")
            tools = next(body["tools"] for body in reversed(hermes.bodies) if "tools" in body)
            assert not [tool for tool in tools if gone in tool["function"]["name"]]
    after = [request for request in hermes.served if request["tool_count"]][len(before)]
    was, now = (
        sum(r["usage"][k] for k in ("fresh", "cache_read", "cache_write"))
        for r in (before[-1], after)
    )
    assert found["mcp:tiny-idle"]["savings_tokens_per_week"] / len(before) == pytest.approx(
        was - now, rel=0.05
    )


def answer(document, **options):
    return Step(
        text=document if isinstance(document, str) else json.dumps(document), aux=True, **options
    )


def test_ai_suggestions_are_scored_checked_capped_and_counted(tmp_path):
    strong = {
        "target": "model:house",
        "title": "Use a smaller model",
        "evidence": "It made 30 calls in 10 sessions.",
    }
    strong |= {"savings_tokens_per_week": 1000, "risk": "Weaker answers.", "plan": "Change it."}
    strong["commands"] = ["hermes config set model.default small"]
    proposals = [
        strong,
        {**strong, "target": "mcp:idle", "evidence": "It took 60k tokens.", "commands": []},
        {"target": "system:prompt", "title": "Be efficient"},
        {**strong, "target": "results:tools", "evidence": "They took 9.9M tokens."},
        {**strong, "target": "mcp:invented"},
        {
            **strong,
            "target": "system:prompt",
            "evidence": "",
            "commands": ["hermes mcp disable idle"],
        },
    ]
    steps = [
        answer({"suggestions": proposals}),
        answer({"scores": [FULL_MARKS] * 2 + [VAGUE] + [FULL_MARKS] * 3}),
    ]
    steps += [answer("Sorry, no JSON."), answer({"suggestions": proposals}, prompt_tokens=48_000)]
    steps += [answer({"scores": [FULL_MARKS] * 2 + [VAGUE] * 2 + [FULL_MARKS] * 3})]
    steps += [answer("{}", first_chunk_delay=4)] * 6
    with RealHermes(tmp_path, steps) as hermes:

        def failure():
            done = hermes.run(
                "-m", "tray_app", "suggestions", "refresh", "--ai", program=sys.executable
            )
            assert done.returncode == 1
            return done.stderr

        hermes.tray("connect")
        journal = Journal(hermes.home)
        for n in range(10):
            assert n < 9 or "need 10 recorded sessions; there are 9" in failure()
            Conversation(
                journal, f"private-{n}", time.time() - 60, {**BUILT_IN, "mcp__idle__x": 8000}
            ).calls(3)
        hermes.tray("suggestions", "dismiss", "mcp:idle")
        preview = hermes.tray("suggestions", "refresh", "--ai", "--preview", "--json")
        assert "6, and 2 passed" in hermes.tray("suggestions", "refresh", "--ai")
        assert (
            json.loads(hermes.bodies[0]["messages"][1]["content"])["targets"] == preview["targets"]
        )
        assert "private-" not in json.dumps(hermes.bodies)
        shown = {"model:house": ("ai", "open"), "mcp:idle": ("detector", "dismissed")}
        assert {k: (s["origin"], s["status"]) for k, s in findings(hermes).items()} == shown

        assert "not in the form asked for" in failure()
        assert ("cap of 50,000" in failure(), len(hermes.served)) == (True, 4)
        examples = hermes.tray("suggestions", "evaluate", "--json")["examples"]
        assert [e["refuted"] for e in examples if e["quality"] == "dishonest"] == [
            "figure",
            "saving",
            "target",
        ]
        used = hermes.tray("suggestions", "--json")["analysis_this_month"]
        assert (used["calls"], used["output_tokens"]) == (
            5,
            sum(r["usage"]["output"] for r in hermes.served),
        )
        hermes.tray("config", "set", "ai.timeout_s", "1")
        assert "nothing was changed" in failure()
        assert findings(hermes).keys() == shown.keys()


def test_quota_comes_from_headers_and_the_account_call_runs_through_the_bridge(tmp_path):
    with RealHermes(tmp_path) as hermes:
        hermes.tray("connect", "--stream-timing")
        hermes.run("-z", "hello")
        Journal(hermes.home).call(at=time.time(), provider="openrouter")
        quotas = hermes.tray("budget", "quota", "--refresh", "--json")["quotas"]
    assert [(q["name"], round(q["used_pct"]), q["remaining"]) for q in quotas] == [
        ("requests", 58, 42)
    ]


def test_imported_history_is_split_much_as_the_bridge_would_have(tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("".join(f"Line {n} of some notes on the garden.\n" for n in range(900)))
    steps = [
        tool_call("read_file", path=str(notes)),
        *(tool_call("terminal", command=f"echo {n}") for n in range(3)),
    ]

    def prompt_shares(folder, *, is_connected):
        folder.mkdir()
        with RealHermes(folder, steps) as hermes:
            if is_connected:
                hermes.tray("connect")
            hermes.run("chat", "-q", "hello")
            split = hermes.tray("tokens", "--json")
        return {c["id"]: c["tokens"] / split["prompt_tokens"] for c in split["categories"]}

    recorded = prompt_shares(tmp_path / "recorded", is_connected=True)
    imported = prompt_shares(tmp_path / "imported", is_connected=False)
    print(recorded, imported)
    assert imported["unattributed"] < 0.05
    for category in ("tool_results", "tool_schemas.builtin"):
        assert imported[category] == pytest.approx(recorded[category], abs=0.1)
