"""Reports, the first import and catching up, beside the peers and floors."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.data import (
    COMMAND,
    FOLDER,
    environment,
    history,
    median_s,
    target,
    timed,
)
from tests.rigs.conversations import SONNET
from tests.rigs.hermes import ROOT
from tests.rigs.sources import A, Journal
from tray_app.__main__ import tune_interpreter
from tray_app.service.ingestion.collector import Collector
from tray_app.service.workspace import Workspace

REPORT = [COMMAND, "report", "--range", "all", "--json"]
PEER_RUNS = {"tokscale": 7, "agentburn": 5, "insights": 5, "ccusage": 1, "codeburn": 3}


def peers(user):
    script = [ROOT / "tests/benchmarks/peers.sh", "print", FOLDER / "peers", user]
    lines = subprocess.run(script, check=True, capture_output=True, text=True).stdout.splitlines()
    return {name: shlex.split(line) for name, line in (line.split("\t") for line in lines)}


def first_import(user, runs):
    return timed(
        REPORT, environment(user), runs, lambda: shutil.rmtree(user / "tray", ignore_errors=True)
    )


def catching_up(calls=100_000):
    """Microseconds for each call, with its supplement and its prompt's sizes, and for the floor."""
    with tempfile.TemporaryDirectory() as folder:
        journal, now = Journal(Path(folder, ".hermes")), time.time()
        parts = dict.fromkeys(
            ("system:guidance", "system:memory", "user", "assistant", "result:terminal"), 1234
        )
        fields = {**SONNET, "prompt": {"toolset": "t", "parts": parts}, "api": "anthropic_messages"}
        fields["reported"] = {"input": 1000, "cached": 9000, "output": 500}
        for n in range(calls):
            at, session = now - calls + n, f"s{n // 20}"
            journal.write(
                journal.call_line(None, at, session, **fields)
                + journal.line("supplement", at, session, call=journal.number, usage=A)
            )
        workspace = Workspace(environment(folder))
        tune_interpreter()
        ours = median_s(lambda: Collector(workspace).catch_up(lambda _: None), 1)
        db = sqlite3.connect(Path(folder, "floor.db"))
        db.executescript("""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE calls (id TEXT UNIQUE, session, at, model, a, b, c, d, cost);
            CREATE INDEX by_time ON calls (at);
            CREATE TABLE days (day, model, calls, cost, PRIMARY KEY (day, model));
        """)

        def floor():
            for start in range(0, calls, 5000):
                rows = [
                    (f"w:{n}", f"s{n // 20}", now + n, "m", *A[:4], 88)
                    for n in range(start, start + 5000)
                ]
                with db:
                    db.executemany(
                        "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows
                    )
                    db.executemany(
                        "INSERT INTO days VALUES (?, ?, 1, ?) ON CONFLICT DO UPDATE"
                        " SET calls = calls + 1, cost = cost + excluded.cost",
                        [(its[2] // 86_400, its[3], its[8]) for its in rows],
                    )

        return 1e6 * ours / calls, 1e6 * median_s(floor, 1) / calls


def run(seed):
    middle, large = (history(sessions, seed) for sessions in (20_000, 200_000))
    imported, imported_large = first_import(middle, 5), first_import(large, 1)
    rivals = {name: timed(words, runs=PEER_RUNS[name]) for name, words in peers(middle).items()}
    rival_large = timed(peers(large)["tokscale"], runs=3)
    ours, ours_large = (timed(REPORT, environment(user), 11) for user in (middle, large))
    target(
        "`report --range all`, 20k sessions; peer: tokscale",
        ours[0],
        rivals["tokscale"][0],
        "s",
        1 / 3,
    )
    for name in [name for name in rivals if name != "tokscale"]:
        target(f"The same; peer: {name}", ours[0], rivals[name][0], "s", 0.5)
    target("The same, 200k sessions; peer: tokscale", ours_large[0], rival_large[0], "s", 1 / 30)
    target("Its memory", ours_large[1], rival_large[1], "MiB", 0.25)
    target(
        "First import, 20k sessions; peer: `hermes insights`",
        imported[0],
        rivals["insights"][0],
        "s",
        1,
    )
    target(
        "First import, 200k sessions; floor: ten times that of 20k",
        imported_large[0],
        10 * imported[0],
        "s",
        1.1,
    )
    target("Its memory; limit", imported_large[1], 150, "MiB", 1)
    target("Catching up, per call; floor: batched inserts with a rollup", *catching_up(), "µs", 10)
    total = json.loads(
        subprocess.run(REPORT, env=environment(large), capture_output=True, check=True).stdout
    )["total"]
    truth = json.loads((large / ".hermes/truth.json").read_bytes())["totals"]["all"]
    assert (total["calls"], total["output_tokens"]) == (
        truth["api_call_count"],
        truth["output_tokens"],
    )
