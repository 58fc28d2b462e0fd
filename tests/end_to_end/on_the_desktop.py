"""Runs inside the desktop rig: `on_the_desktop.py STORY FOLDER`. Clicks are real X11 clicks."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from tests.rigs.app import start_shell, until
from tests.rigs.collecting import OURS, running
from tests.rigs.hermes import RealHermes, tool_call, wait_until
from tests.rigs.model_server import Step
from tests.rigs.sources import Journal
from tray_app.service.workspace import Workspace
from tray_app.system import settings


def output(*command):
    return subprocess.run(command, capture_output=True, check=False).stdout


def panel():
    return output("rig-shot", "ppm:-", "panel")


def windows(title):
    return output("xdotool", "search", "--onlyvisible", "--name", f"^{title}$").split()


def meanwhile(action):
    thread = threading.Thread(target=action)
    thread.start()
    until(lambda: not thread.is_alive(), 120)


def first_call(folder):
    steps = [
        tool_call("terminal", command="sleep 1"),
        Step(text="word " * 60, first_chunk_delay=0.8),
    ]
    with RealHermes(folder, steps) as hermes:
        empty_panel = panel()
        shell = start_shell(Workspace(hermes.environment))
        os.environ["PATH"] = hermes.environment["PATH"]
        until(lambda: shell.dialog and panel() != empty_panel)
        shell.dialog.ticks[settings.STREAM_TIMING.key].click()
        shell.dialog.go.click()
        until(lambda: shell.dialog.heading.text() == "Connected", 60)
        shell.dialog.go.click()
        until((hermes.home / "plugin-data/hermes-tray/endpoint").exists)
        before, states = panel(), set()
        shell.reading_shown.connect(
            lambda: states.update([a.state for a in shell.reading.snapshot.working.values()])
        )
        meanwhile(lambda: hermes.run("-z", "hello"))
    assert states == {"waiting", "streaming", "tool"}, states
    until(lambda: shell.icon.icon_content.text == "3¢" and panel() != before)
    output("rig-click")
    popup = until(lambda: shell.popup.isActiveWindow() and shell.popup)
    usages = [request["usage"] for request in hermes.served]
    assert (popup.rows.row_at(0).cost, popup.today.text()) == ("$0.0333", "$0.0333")
    popup.body.details_button.click()
    details = {name.text(): value.text() for name, value in popup.body.detail_rows}
    assert (details["LLM calls"], popup.body.figures[2].value.text()) == ("2", "50%")
    names = {
        "Input": "fresh",
        "Cache read": "cache_read",
        "Cache write": "cache_write",
        "Output": "output",
    }
    for label, key in names.items():
        assert details[f"{label} tokens"] == f"{sum(usage[key] for usage in usages):,}"
    assert QApplication.primaryScreen().availableGeometry().contains(popup.geometry())
    output("xdotool", "key", "Escape")
    until(lambda: not popup.isVisible())
    shell.stop()


def runaway(folder):
    steps = [tool_call("terminal", command="echo again") for _ in range(24)]
    with RealHermes(folder, steps) as hermes:
        hermes.tray("connect")
        log = Path(os.environ["RIG_DIR"], "log", "dunst.log")
        with running(OURS, hermes.environment):
            wait_until((hermes.home / "plugin-data/hermes-tray/endpoint").exists)
            with hermes.start(hermes.program, "-z", "hello"):
                wait_until(lambda: "repeats terminal" in log.read_text(), 90)
                noticed_at = time.time()
            time.sleep(2)
        with running(OURS, hermes.environment):
            time.sleep(4)
    summary = "summary: 'CLI · project · default repeats terminal: $"
    assert log.read_text().count(summary) == 1, log.read_text()
    print(
        f"notified {noticed_at - hermes.served[15]['received_at']:.2f} s after the 16th call began"
    )
    assert noticed_at - hermes.served[15]["received_at"] < 5


def close_the_window():
    (window,) = wait_until(lambda: windows("Hermes Tray"))

    def closes():  # A key sent while the window is still being mapped is lost.
        output("xdotool", "windowactivate", window, "sleep", "0.3", "key", "alt+F4", "sleep", "0.7")
        return not windows("Hermes Tray")

    wait_until(closes)


def late_tray(folder):
    output("rig-tray", "stop")
    with RealHermes(folder) as hermes:
        hermes.tray("connect")
    with running(OURS, hermes.environment) as app:
        close_the_window()
        Journal(hermes.home).call(at=time.time(), reported={"cost": 1})
        assert hermes.tray("report", "--json")["total"]["cost_usd"] == 1
        assert (
            hermes.run(
                "-m",
                "tray_app",
                program=sys.executable,
                environment=dict(os.environ) | hermes.environment,
            ).returncode
            == 0
        )
        close_the_window()
        output("rig-tray", "start")

        def click_opens_popup():
            output("rig-click")
            time.sleep(1)
            return windows("Hermes Tray")

        wait_until(click_opens_popup)
        app.terminate()
        assert app.wait(20) == 0


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
