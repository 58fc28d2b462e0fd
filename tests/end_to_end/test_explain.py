"""Each cause is planted in a real Hermes, beside the same session without it."""

import bisect
import json
import random

import pytest

from tests.rigs import model_server
from tests.rigs.hermes import NO_TITLES, ROOT, RealHermes
from tests.rigs.model_server import Step, Usage, pieces

pytestmark = pytest.mark.end_to_end
RATES = {"--input": 2, "--cache-read": 0.2, "--output": 10}
DEARER = {"mock-model": 1, "dear-model": 5}
WITH_HELP = {"toolsets": ["file", "delegation", "memory"]}


def words(count, seed=0):
    rng = random.Random(seed)
    lines = (" ".join(f"w{rng.randrange(10**4)}" for _ in range(20)) for _ in range(count // 20))
    return "\n".join(lines)


def step(match, tool=None, arguments=None, **fields):
    calls = [{"name": tool, "arguments": arguments}] if tool else []
    return Step(match=match, tool_calls=calls, first_chunk_delay=0, chunk_delay=0, **fields)


def shared_length(text, other):
    return bisect.bisect(range(1, len(text) + 1), False, key=lambda n: text[:n] != other[:n])


class Provider:
    """Caches what a request shares with an earlier one of its task, and charges by the token."""

    def __init__(self, server):
        self._take_step, server.take_step = server.take_step, self.take_step
        self._sent, self._requests = [], {}

    def take_step(self, body):
        number, chosen = self._take_step(body)
        text = json.dumps([body["messages"][1], body.get("tools"), body["messages"]])
        shared = max((shared_length(text, old) for old in self._sent), default=0)
        self._sent.append(text)
        read = 0 if "task cache_miss." in text and len(body["messages"]) > 4 else shared // 4
        self._requests[number] = (len(text) // 4, read, body["model"])
        return number, chosen

    def usage(self, chosen, _request_bytes, number):
        prompt, read, model = self._requests[number]
        reasoning = len(pieces(chosen.reasoning))
        answer = json.dumps(chosen.tool_calls) if chosen.tool_calls else chosen.text
        output = reasoning + len(pieces(answer))
        usd = DEARER[model] * (2 * (prompt - read) + 0.2 * read + 10 * output) / 1e6
        return Usage(prompt - read, read, 0, output, reasoning, usd)


def task(name, first=(), file="small", **answer):
    """Reads four files and answers."""
    match = f"task {name}."
    files = [f"{file}{n}.txt" if n < 3 else f"small{n}.txt" for n in range(4)]
    reads = [step(match, "read_file", {"path": path}) for path in files]
    return [*(step(match, *call) for call in first), *reads, step(match, **answer)]


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    search = ("search_files", {"pattern": "absent"})
    plans = {
        "plain": ({}, task("plain")),
        "tool_results": ({}, task("tool_results", file="large")),
        "cache_miss": ({}, task("cache_miss")),
        "once": ({}, task("once", [search])),
        "loop": ({}, task("loop", [search] * 15)),
        "reasoning": ({}, task("reasoning", reasoning=words(4000))),
        "conversation": ({}, task("conversation", text=words(6000))),
        "model": ({"model": "dear-model"}, task("model")),
        "overhead": ({"system": words(50_000)}, task("overhead")),
        "helped": (WITH_HELP, task("helped")),
        "subagents": (
            WITH_HELP,
            task("subagents", [("delegate_task", {"goal": "be the child"})])
            + [step("be the child", "read_file", {"path": f"large{n}.txt"}) for n in range(3)]
            + [step("be the child")],
        ),
        "review": ({**WITH_HELP, "review_every": 1}, task("review")),
    }
    steps = [one for _plan, script in plans.values() for one in script]
    steps += [step("conversation above", text=words(8000))]
    folder = tmp_path_factory.mktemp("explain")
    with (
        RealHermes(folder, steps, config=NO_TITLES) as hermes,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(model_server, "make_usage", Provider(hermes.server).usage)
        patch.setattr(model_server, "pieces", lambda text: pieces(text, 50_000))  # Few chunks.
        for n in range(4):
            hermes.put(f"project/small{n}.txt", f"file {n}")
            hermes.put(f"project/large{n}.txt", words(7000, seed=n))
        hermes.put("plans.json", json.dumps({name: plan for name, (plan, _) in plans.items()}))
        hermes.tray("connect")
        for model, times in DEARER.items():
            rates = [word for flag, rate in RATES.items() for word in (flag, str(rate * times))]
            hermes.tray("rates", "set", "--model", model, *rates)
        script = (ROOT / "tests/rigs/plant_causes.py", hermes.base_url, folder / "plans.json")
        done = hermes.run("-P", *script, program=hermes.program.with_name("python"))
        assert done.returncode == 0, done.stderr
        yield hermes


def billed(hermes, session):
    """By the provider, from a session's first request until the next session's."""
    total, current = 0, None
    for request, body in zip(hermes.served, hermes.bodies, strict=True):
        text = json.dumps(body["messages"][:2])
        if '"task ' in text:
            current = text.partition('"task ')[2].partition(".")[0]
        if current == session:
            total += request["usage"]["cost"]
    return total


@pytest.mark.parametrize(
    ("kind", "without"),
    [
        *[(kind, "plain") for kind in ("tool_results", "cache_miss", "reasoning", "conversation")],
        ("model", "plain"),
        ("overhead", "plain"),
        ("loop", "once"),
        ("subagents", "helped"),
        ("review", "helped"),
    ],
)
def test_the_first_sentence_names_the_cause_and_what_removing_it_saves(planted, kind, without):
    first = planted.tray("explain", kind, "--json")["causes"][0]
    saved = billed(planted, kind) - billed(planted, without)
    assert first["kind"] == kind
    assert first["cost_usd"] == pytest.approx(saved, rel=0.1)


def test_a_cron_job_is_named_with_all_that_it_added_to_the_day(planted):
    before = len(planted.served)
    planted.run("cron", "create", "every 1h", "hello from cron", "--name", "digest")
    job = json.loads((planted.home / "cron/jobs.json").read_text("utf-8"))["jobs"][0]
    planted.server.steps[:] = [step("hello from cron", text=words(60_000))]
    planted.run("cron", "run", job["id"])
    if len(planted.served) == before:
        planted.run("cron", "tick")
    first = planted.tray("explain", "--range", "7d", "--json")["causes"][0]
    assert (first["kind"], first["subject"]) == ("cron_job", "digest")
    added = sum(request["usage"]["cost"] for request in planted.served[before:])
    assert first["cost_usd"] == pytest.approx(added, rel=0.1)
