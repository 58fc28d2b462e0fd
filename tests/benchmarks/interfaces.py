"""Every command and API route, on small and large ledgers."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.data import (
    COMMAND,
    add_call,
    environment,
    history,
    median_s,
    million_calls,
    row,
    timed,
)
from tests.rigs.collecting import collecting
from tests.rigs.tray import Tray

READING = (
    *("status --short", "status", "report --range all", "report --range all --by day"),
    *("report --range all --by session --json", "sessions", "sessions --sort cost"),
    *("sessions --search nothing", "sessions {session}", "speed --range all", "tokens --range all"),
    *("suggestions", "replay --range 7d --model gpt-5.4", "replay --range all --model gpt-5.4"),
    *("budget check", "alerts", "doctor", "rates list", "remote list", "config list"),
    "price --provider anthropic --model gpt-5.4 --input 1 --output 1",
)
AFTER_A_CALL = ("status --short", "tokens", "suggestions")
# In this order, once each.
CHANGING = (
    *("connect", "reset", "config set icon.mode cost", "budget set day 10"),
    *("rates set --model other --input 1 --output 2", "data backup {folder}/copy.zip"),
    "rates set --model claude-sonnet-4-6 --input 1 --output 2 --reprice",
    *("clear-history --yes", "data restore {folder}/copy.zip --yes", "disconnect"),
    "data erase --yes",
)
ROUTES = (
    *("GET /snapshot", "GET /status", "GET /sessions", "GET /history?limit=200"),
    *("GET /report?range=all", "GET /config", "GET /health", "GET /metrics", "GET /events"),
    *("POST /config", "POST /reset"),
)


def route_times(user):
    tray = Tray(user)
    tray.environment, tray.data = environment(user), user / "tray"
    with collecting(tray) as api:
        return {
            f"`{route}`": median_s(lambda r=route: api.connect(*r.split()).readline(), 5)
            for route in ROUTES
        }


def times_on(original):
    with tempfile.TemporaryDirectory() as folder:
        user = shutil.copytree(
            original, Path(folder, "user"), ignore=shutil.ignore_patterns(".cache")
        )
        (user / ".hermes/config.yaml").write_text("plugins: {enabled: [hermes-tray]}")
        if not (user / "done").exists():
            # A ledger knows a home by its path, so the copy's history is imported afresh.
            shutil.rmtree(user / "tray", ignore_errors=True)
        listing = [COMMAND, "sessions", "--sort", "calls", "--json"]
        listed = subprocess.run(listing, env=environment(user), capture_output=True, check=True)
        names = {
            "folder": folder,
            "session": json.loads(listed.stdout)["sessions"][0]["session_id"],
        }

        def seconds(words, runs=1, before=None):
            return timed(
                [COMMAND, *words.format(**names).split()], environment(user), runs, before
            )[0]

        def title(words):
            return "`" + words.format(folder=".", session="ID").split(" --provider")[0] + "`"

        seconds("analyse")
        times = {title(words): seconds(words, 3) for words in READING}
        for words in AFTER_A_CALL:
            times[f"{title(words)}, after a new call"] = seconds(words, 3, lambda: add_call(user))
        return times | route_times(user) | {title(words): seconds(words) for words in CHANGING}


def run(seed):
    million = million_calls(seed)
    columns = [times_on(history(size, seed)) for size in (2000, 20_000, 200_000)] + [
        times_on(million)
    ]
    row("Milliseconds", "2k sessions", "20k", "200k", "1M calls")
    for title in columns[0]:
        row(title, *(f"{1000 * column[title]:.0f}" for column in columns))
    print(
        f"\nLedger: {(million / 'tray/ledger.db').stat().st_size / 10**6:.0f} bytes a call."
        f" First analysis of 1M calls: {float((million / 'done').read_text()):.0f} s."
    )
