"""The real Hermes against the mock server, with no collector running."""

import json
import shutil
import subprocess

import pytest

from tests.rigs.hermes import (
    NO_TITLES,
    ROOT,
    RealHermes,
    hermes_program,
    releases,
    times_streams,
    tool_call,
)
from tests.rigs.model_server import Step
from tests.rigs.served import COLUMNS, assert_equals_served, main_calls
from tests.rigs.tray import Tray

pytestmark = pytest.mark.end_to_end
WITHOUT_MIDDLEWARE = ("0.13.0", "0.16.0")
TIMED = [
    Step(tool_calls=tool_call("terminal", command="echo hi").tool_calls, first_chunk_delay=0.5),
    Step(reasoning="Thinking it over.", first_chunk_delay=0.8, first_token_delay=0.4),
]


def one_shot(tmp_path, steps, *connect, **options):
    with RealHermes(tmp_path, steps, config=NO_TITLES, **options) as hermes:
        hermes.tray("connect", *connect)
        hermes.run("-z", "hello")
    return hermes, hermes.tray("status", "--json")["session"]


@pytest.mark.parametrize("version", releases(*WITHOUT_MIDDLEWARE, "0.19.0"))
def test_oneshot_with_stream_timing(tmp_path, version):
    hermes, session = one_shot(tmp_path, TIMED, "--stream-timing", version=version)
    assert_equals_served(session, hermes.served)
    assert (session["turns"], session["imported_calls"]) == (1, 0)
    assert session["source"] in ("cli", "oneshot")
    assert [(tool["name"], tool["count"]) for tool in session["tools"]] == [("terminal", 1)]
    new = version not in WITHOUT_MIDDLEWARE
    assert session["reasoning_tokens"] == (5 if new else None)
    assert session["pricing"]["reported_by_provider"] == new
    assert session["billed_usd"] == (0.0333 if new else 0)
    second = hermes.tray("sessions", session["session_id"], "--json")["calls"][1]
    # A release that times its own streams does so to the first chunk, which may hold no token.
    first = "first_chunk_s" if times_streams(version) else "first_token_s"
    assert second["ttft_ms"] == pytest.approx(1000 * hermes.served[1][first], abs=100)


def test_anthropic_has_no_reasoning_count_and_without_timing_no_ttft(tmp_path, version):
    hermes, session = one_shot(tmp_path, TIMED, anthropic=True, version=version)
    assert_equals_served(session, hermes.served)
    assert (session["reasoning_tokens"], session["cost_usd"]) == (None, None)
    untimed = not times_streams(version)
    assert (session["ttft_ms"]["median"] is None) == untimed
    assert ("TTFT, median        —" in hermes.tray("status")) == untimed


def test_tools(tmp_path, version):
    steps = [tool_call("terminal", command=command) for command in ("echo hi", "exit 3")]
    steps += [
        tool_call("read_file", path="missing.txt"),
        tool_call("no_such_tool"),
        tool_call("skills_list"),
    ]
    hermes, session = one_shot(tmp_path, steps, version=version)
    assert_equals_served(session, hermes.served, hermes.served)
    counts = {tool["name"]: (tool["count"], tool["errors"]) for tool in session["tools"]}
    assert counts == {"terminal": (2, 1), "read_file": (1, 1), "skills_list": (1, 0)}


@pytest.mark.parametrize("version", releases(*WITHOUT_MIDDLEWARE, "0.19.0"))
def test_retries(tmp_path, version):
    hermes, session = one_shot(tmp_path, [Step(status=500), Step(status=429)], version=version)
    # From 0.22 Hermes probes a failed stream with a plain request, and tells no plugin of that.
    attempts = [request for request in hermes.served if request["stream"]]
    charged = None if version in WITHOUT_MIDDLEWARE else main_calls(attempts)
    assert_equals_served(session, attempts, charged)


@pytest.mark.parametrize(
    "steps", [[Step(status=400)] * 3, [Step(finish="length")]], ids=["fatal", "length"]
)
def test_failures_and_cut_answers(tmp_path, steps, version):
    hermes, session = one_shot(tmp_path, steps, version=version)
    assert_equals_served(session, hermes.served, main_calls(hermes.served))


def test_no_usage(tmp_path, version):
    _, session = one_shot(tmp_path, [Step(no_usage=True)], version=version)
    assert (session["calls"], session["output_tokens"], session["tps"]) == (1, None, None)


@pytest.mark.parametrize("version", releases("0.13.0", "0.19.0"))
def test_delegate(tmp_path, version):
    goals = [{"goal": "be child one"}, {"goal": "be child two"}]
    steps = [tool_call("delegate_task", "hello", tasks=goals)]
    steps.append(tool_call("terminal", "be child one", command="echo child"))
    hermes, session = one_shot(tmp_path, steps, version=version)
    detail = hermes.tray("sessions", session["session_id"], "--json")
    assert_equals_served(detail["with_subagents"], hermes.served)
    assert (session["calls"], sorted(child["calls"] for child in detail["subagents"])) == (
        2,
        [1, 2],
    )


def rows_by(hermes, key):
    return {row["key"]: row for row in hermes.tray("report", "--by", key, "--json")["rows"]}


def test_resume(tmp_path, version):
    with RealHermes(tmp_path, version=version, config=NO_TITLES) as hermes:
        hermes.tray("connect")
        hermes.run("chat", "-q", "hello")
        hermes.run("chat", "--continue", "-q", "hello again")
    served = main_calls(hermes.served)
    assert_equals_served(rows_by(hermes, "purpose")["main"], served, served)
    assert (
        len(rows_by(hermes, "session")),
        hermes.tray("status", "--json")["session"]["turns"],
    ) == (1, 2)


@pytest.mark.parametrize(
    ("play", "source"),
    [
        (RealHermes.cron, "cron"),
        (RealHermes.gateway, "api_server"),
        (lambda h: h.backend("desktop"), "desktop"),
    ],
    ids=["cron", "gateway", "desktop"],
)
def test_sources(tmp_path, play, source, version):
    with RealHermes(tmp_path, version=version, config=NO_TITLES) as hermes:
        hermes.tray("connect")
        play(hermes)
    assert_equals_served(
        rows_by(hermes, "source")[source], hermes.served, main_calls(hermes.served)
    )
    assert [row["label"] for key, row in rows_by(hermes, "job").items() if key] == ["demo"] * (
        source == "cron"
    )


def test_review(tmp_path, version):
    with RealHermes(tmp_path, version=version, config={"memory": {"nudge_interval": 1}}) as hermes:
        hermes.tray("connect")
        hermes.backend()
    session = hermes.tray("status", "--json")["session"]
    assert_equals_served(session, hermes.served, main_calls(hermes.served))
    calls = {key: row["calls"] for key, row in rows_by(hermes, "purpose").items()}
    assert (calls, session["turns"]) == (
        {"main": 2, "background_review": 2, "title_generation": 1},
        2,
    )


def test_compression(tmp_path, version):
    steps = [tool_call("read_file", path=f"part{n}.txt", limit=600) for n in range(10)]
    with RealHermes(
        tmp_path, steps, version=version, config={"model": {"context_length": 64_000}}
    ) as hermes:
        for n in range(10):
            hermes.put(f"project/part{n}.txt", f"part {n} of a long and rather dull file\n" * 600)
        hermes.tray("connect")
        hermes.backend(prompts=["hello"])
    assert rows_by(hermes, "purpose")["compression"]["calls"] > 0
    assert_equals_served(hermes.tray("report", "--json")["total"], hermes.served)


def test_a_new_profile_is_counted_noticed_and_connected(tmp_path, version):
    with RealHermes(tmp_path, version=version, config=NO_TITLES) as hermes:
        hermes.tray("connect")
        # Not a clone, which from 0.22 brings the bridge along.
        hermes.run("profile", "create", "work", "--no-alias")
        shutil.copy(hermes.home / "config.yaml", hermes.home / "profiles/work")
        hermes.run("-p", "work", "-z", "without the bridge")
        assert "Profile work: not connected" in hermes.tray("doctor")
        hermes.tray("connect")
        hermes.run("-p", "work", "-z", "with the bridge")
    work = rows_by(hermes, "profile")["work"]
    assert_equals_served(work, hermes.served, hermes.served[1:])
    assert work["imported_calls"] == 1


def test_renaming_and_copying_a_profile_moves_no_total(tmp_path, version):
    archive = tmp_path / "profile.tar.gz"
    with RealHermes(tmp_path, version=version, config=NO_TITLES) as hermes:
        hermes.run("profile", "create", "work", "--clone", "--no-alias")
        hermes.run("-p", "work", "-z", "without the bridge")
        hermes.tray("connect")
        hermes.run("-p", "work", "-z", "with the bridge")
        assert rows_by(hermes, "profile")["work"]["calls"] == 2
        for words in (
            ["rename", "work", "job"],
            ["create", "twin", "--clone-all", "--clone-from", "job", "--no-alias"],
            ["export", "job", "-o", archive],
            ["import", archive, "--name", "restored"],
        ):
            done = hermes.run("profile", *words)
            assert done.returncode == 0, done.stdout + done.stderr
            assert_equals_served(hermes.tray("report", "--json")["total"], hermes.served)
        hermes.run("-p", "restored", "-z", "in the copy")
    assert len(hermes.served) == 3
    assert_equals_served(hermes.tray("report", "--json")["total"], hermes.served)


@pytest.mark.parametrize("version", releases(*WITHOUT_MIDDLEWARE))
def test_homes_of_other_releases_import(tmp_path, version):
    with RealHermes(tmp_path, TIMED, version=version, config=NO_TITLES) as hermes:
        hermes.run("-z", "hello")
    assert_equals_served(hermes.tray("report", "--json")["total"], hermes.served)


@pytest.mark.parametrize("seed", [3, 20_270_102])
def test_a_generated_history_imports_exactly_and_again(tmp_path, seed):
    tray = Tray(tmp_path)
    script = [hermes_program().with_name("python"), ROOT / "tests/rigs/make_history.py"]
    subprocess.run([*script, tray.home, "-n", "6000", "--seed", str(seed)], check=True)
    truth = json.loads((tray.home / "truth.json").read_bytes())
    names = {"calls": "api_call_count", **{name: name for name in (*COLUMNS, "reasoning_tokens")}}
    for _import in range(2):
        for ours, theirs in names.items():
            for key in ("model", "provider", "source", "purpose"):
                groups = truth["by_task" if key == "purpose" else f"by_{key}"]
                counted = {name: value or 0 for name, value in tray.by(key, ours).items()}
                assert counted == {name: group[theirs] for name, group in groups.items()}
            assert (
                sum(filter(None, tray.by("day", ours).values())) == truth["totals"]["all"][theirs]
            )
        ledger = tray.workspace().ledger.db
        ledger.execute("UPDATE homes SET state_signature = '', state_digests = '{}'")
    tray.close()
