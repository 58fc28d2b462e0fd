"""What the open popup costs with fifty live agents, against one."""

import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from tests.benchmarks.data import target
from tests.rigs.app import open_popup, start_shell, until
from tray_app.service.demo.run import SampleJournal, sample_workspace
from tray_app.service.demo.sample_agents import ending_at
from tray_app.service.demo.sample_sessions import SampleSession
from tray_app.service.features.agents import list_agents
from tray_app.service.workspace import Workspace


def typical_ms(work):
    times = []
    for _ in range(200):
        began = time.thread_time()
        work()
        times.append(1000 * (time.thread_time() - began))
    return median(times)


def costs_ms(count):
    """To fill and paint the popup, and to list its agents."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = sample_workspace(Workspace({"HERMES_TRAY_HOME": scratch}), Path(scratch), 0)
        journal, rng = SampleJournal(workspace.homes[0]), random.Random(1)
        for _ in range(count):
            unfinished = list(SampleSession(rng, time.time(), "cli", model=0).turns(4))[:-1]
            journal.append(ending_at(unfinished, time.time()))
        shell = start_shell(workspace)
        popup = open_popup(shell)
        until(lambda: popup.rows.model().rowCount() == count and popup.isVisible())
        painting = typical_ms(lambda: (shell.popup_host.fill(), popup.repaint()))
        listing = typical_ms(lambda: list_agents(workspace, {}))
        shell.stop()
    return painting, listing


def main():
    (one, listing_one), (fifty, listing_fifty) = costs_ms(1), costs_ms(50)
    target("Fill and paint the popup with 50 agents; floor: with one", fifty, one, "ms", 2)
    target("List 50 agents; floor: one", listing_fifty, listing_one, "ms", 50)


if __name__ == "__main__":
    main()
