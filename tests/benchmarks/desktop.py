"""The tray in a real panel, with 1M calls stored."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks.data import COMMAND, environment, history, million_calls, row, target, timed
from tests.rigs.collecting import running
from tests.rigs.hermes import ROOT
from tray_app.present.meter.attention import Action

IDLE_S = 40


def run(seed):
    with tempfile.TemporaryDirectory() as folder:
        user = shutil.copytree(million_calls(seed), Path(folder, "user"))
        jobs = [("meter", user), ("pages", million_calls(seed)), ("pages", history(200_000, seed))]
        for name, its in jobs:
            script = [sys.executable, "-m", __name__, name, its]
            subprocess.run([ROOT / "tests/rigs/desktop.sh", "--", *script], check=True)


def probe(kind, user):
    command = [sys.executable, "-P", Path(__file__).with_name("probe.py"), kind]
    return running(command, environment(user), stdout=subprocess.PIPE, text=True)


def next_time(process, word):
    return next(float(line.split()[1]) for line in process.stdout if line.startswith(word + " "))


def start_ms(kind, user):
    started = time.perf_counter()
    with probe(kind, user) as process:
        process.stdout.readline()
        return 1000 * (time.perf_counter() - started)


def cpu_s(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def in_use(process):
    """Idle CPU in percent, click to popup in ms, and peak resident MiB."""
    time.sleep(6)
    before = cpu_s(process)
    time.sleep(IDLE_S)
    idle, clicks = 100 * (cpu_s(process) - before) / IDLE_S, []
    for _ in range(7):
        subprocess.run(["rig-click"], check=True)
        clicked = next_time(process, "click")
        clicks.append(1000 * (next_time(process, "popup") - clicked))
        time.sleep(0.5)
        subprocess.run(["rig-click"], check=True)
        next_time(process, "click")
        time.sleep(0.5)
    # The peak, because the kernel may take back the pages of a process that has been idle.
    peak_kib = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return idle, median(clicks), int(peak_kib) / 1024


def meter(user):
    from tests.rigs.fake_hermes import FakeHermes

    for words in (["config", "set", "icon.mode", "calls"], ["report"], ["analyse"]):
        timed([COMMAND, *words], environment(user), 1)
    starts = [[start_ms(kind, user) for kind in ("ours", "bare")] for _ in range(9)]
    target(
        "Start to icon, 1M calls; floor: a bare icon",
        *map(median, zip(*starts, strict=True)),
        "ms",
        1.5,
    )
    with probe("bare", user) as process:
        floor = in_use(process)
    with probe("watched", user) as process:
        ours = in_use(process)
        os.environ["HERMES_HOME"] = f"{user}/.hermes"
        hermes, lags = FakeHermes(), []
        for _ in range(100):
            ended = time.time()
            hermes.call()
            while (redrawn := next_time(process, "redraw")) < ended:
                pass
            lags.append(1000 * (redrawn - ended))
            time.sleep(0.15)
    target(
        "Peak resident memory, tray and popup; floor: a bare icon and popup",
        ours[2],
        floor[2],
        "MiB",
        1.75,
    )
    target("Idle CPU; floor: a 1 Hz timer with one `stat`", ours[0], floor[0], "%", 1)
    target(
        "End of a call to the icon, 95th percentile; limit", quantiles(lags, n=20)[-1], 100, "ms", 1
    )
    target("Click to popup; floor: a bare QPainter popup", ours[1], floor[1], "ms", 4)


def pages(user):
    from PySide6.QtCore import QTimer

    from tests.rigs.app import open_page, settle, start_shell, until
    from tray_app.service.workspace import Workspace
    from tray_app.ui.window.window import PAGES

    Path(user, "tray/window.ini").unlink(missing_ok=True)
    sys.setswitchinterval(0.001)
    shell, ticks = start_shell(Workspace(environment(user))), []
    timer = QTimer(interval=2)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()

    def measure(what, action, runs=3):
        times, stalls = [], []
        for _ in range(runs):
            ticks[:] = [time.perf_counter()]
            action()
            until(lambda: not shell.context.queries.unanswered, 600)
            times.append(1000 * (time.perf_counter() - ticks[0]))
            settle(shell, 600)
            ticks.append(time.perf_counter())
            stalls.append(1000 * max(b - a for a, b in itertools.pairwise(ticks)))
        row(what, f"{median(times):.0f}", f"{median(stalls):.0f}")

    print()
    row(f"Window, {Path(user).name}", "ms until shown", "longest stall, ms")
    for name in PAGES:
        measure(f"{name}, first opening", lambda name=name: shell.act(Action("page", name)), 1)
    ledger = open_page(shell, "ledger")
    for days in ("today", "month", "all"):
        measure(
            f"ledger, {days}",
            lambda days=days: (setattr(ledger.chart, "plot", None), ledger.range.choose(days)),
        )
    for by in ("day", "project", "session"):
        ledger.by.setCurrentIndex(ledger.by.findData(by))
        settle(shell)
        measure(
            f"ledger, all, by {by}", lambda: (setattr(ledger.chart, "plot", None), ledger.refresh())
        )
    listing = open_page(shell, "sessions").listing
    measure("sessions, sorted by time", lambda: listing.table.sort_by(1))
    measure("sessions, sorted by cost", lambda: listing.table.sort_by(7))
    listing.table.sort_by(1)
    listing.search.setText("no-such-word")
    measure("sessions, search with no match", listing.refresh)
    for name, days in (
        ("speed", "all"),
        ("tokens", "all"),
        ("replay", "7d"),
        ("budgets", ""),
        ("health", ""),
    ):
        page = open_page(shell, name)
        measure(
            f"{name}, {days}".strip(", "),
            lambda p=page, d=days: p.range.choose(d) if d else p.refresh(),
        )
    shell.stop()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
