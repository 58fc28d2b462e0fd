"""Every page of the window, in a real panel."""

import itertools
import shutil
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from PySide6.QtCore import QTimer

from tests.benchmarks.data import (
    COMMAND,
    add_call,
    environment,
    history,
    million_calls,
    on_a_desktop,
    row,
    timed,
)
from tests.rigs import app
from tray_app.__main__ import tune_interpreter
from tray_app.domain.days import DayRange
from tray_app.domain.replay.change import Change
from tray_app.present.actions import OpenPage, OpenSession, Refresh, Replay
from tray_app.service.workspace import Workspace
from tray_app.ui.window.window import PAGES

REPLAYS = {
    "no change": {},
    "without a server": {"without": ["schemas:mcp:browser"]},
    "another model": {"model": "claude-haiku-4-5", "provider": "anthropic"},
    "capped results, 1-hour cache": {"result_cap_tokens": 500, "long_cache": True},
}


def run(seed):
    with tempfile.TemporaryDirectory() as folder:
        million = shutil.copytree(million_calls(seed), Path(folder, "million"))
        for user in (million, *(history(size, seed) for size in (2000, 20_000, 200_000))):
            for command in ("report", "analyse"):
                timed([COMMAND, command], environment(user), 1)
            on_a_desktop(__name__, user)


class Stopwatch:
    def __init__(self, app, shell):
        self._app, self._shell, self._ticks = app, shell, []
        self._timer = QTimer(interval=2)
        self._timer.timeout.connect(lambda: self._ticks.append(time.perf_counter()))
        self._timer.start()

    def __call__(self, what, action, runs=3, before=lambda: None):
        """Until the page's queries are answered. A stall can also come from what follows them."""
        times, stalls, ticks = [], [], self._ticks
        for _ in range(runs):
            before()
            ticks[:] = [time.perf_counter()]
            action()
            self._app.until(lambda: not self._shell.context.queries.unanswered, 600)
            times.append(1000 * (time.perf_counter() - ticks[0]))
            self._app.settle(self._shell, 600)
            ticks.append(time.perf_counter())
            stalls.append(1000 * max(b - a for a, b in itertools.pairwise(ticks)))
        row(what, f"{median(times):.0f}", f"{median(stalls):.0f}")


def time_ledger(measure, page):
    def forget_chart():
        page.chart.plot = None

    for days in ("today", "month", "all"):
        measure(f"Ledger, {days}", partial(page.range.choose, days), before=forget_chart)
    for by in ("day", "project", "session"):
        page.by.blockSignals(True)
        page.by.setCurrentIndex(page.by.findData(by))
        measure(f"Ledger, all, by {by}", page.refresh, before=forget_chart)


def time_sessions(measure, page):
    listing = page.listing
    for name, place in (("source", 0), ("TPS", 6), ("cost", 7), ("time", 1)):
        measure(f"Sessions, sorted by {name}", partial(listing.table.sort_by, place))
    key = listing.table.table.rows[0].key
    listing.search.blockSignals(True)
    for name, words in (("a model", "sonnet"), ("no match", "no-such-word")):
        listing.search.setText(words)
        measure(f"Sessions, search for {name}", listing.refresh)
    measure("One session, first opening", partial(page.act, OpenSession(key)), 1)


def time_replays(measure, page):
    for name, change in REPLAYS.items():
        measure(f"Replay, 7 days, {name}", partial(page.act, Replay(Change.from_plain(change))))
    today = page.context.workspace.today
    measure("Replay, 30 days, the same", partial(page.range.choose, DayRange(today - 29, today)))
    measure("Replay, all, the same", partial(page.range.choose, "all"), 1)


def pages(user):
    tune_interpreter()
    Path(user, "tray/window.ini").unlink(missing_ok=True)
    shell = app.start_shell(Workspace(environment(user)))
    measure, page = Stopwatch(app, shell), partial(app.open_page, shell)
    print()
    row(f"Window, {user.name}", "ms until shown", "longest stall, ms")
    for name, kind in PAGES.items():
        measure(f"{kind.title}, first opening", partial(shell.act, OpenPage(name)), 1)
    time_ledger(measure, page("ledger"))
    time_sessions(measure, page("sessions"))
    time_replays(measure, page("replay"))
    for name in ("speed", "tokens"):
        measure(f"{PAGES[name].title}, all", partial(page(name).range.choose, "all"))
    for name in ("budgets", "health"):
        measure(PAGES[name].title, page(name).refresh)

    def call_arrives():
        calls = shell.reading.snapshot.today.calls
        add_call(user)
        shell.act(Refresh())
        app.until(lambda: shell.reading.snapshot.today.calls > calls)

    if (user / "done").exists():
        measure("Tokens, after a new call", page("tokens").refresh, before=call_arrives)
    shell.stop()


if __name__ == "__main__":
    pages(Path(sys.argv[1]))
