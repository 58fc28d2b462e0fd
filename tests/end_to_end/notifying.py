"""Runs inside the desktop rig: `notifying.py STORY FOLDER`, with a real notification daemon."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from tests.end_to_end.on_the_desktop import meanwhile, output, panel
from tests.rigs.app import start_shell, until
from tests.rigs.hermes import NO_TITLES, BackendSession, RealHermes, tool_call
from tests.rigs.spending import dollars
from tests.rigs.tray import Tray
from tray_app.present.actions import Refresh
from tray_app.service.workspace import Workspace
from tray_app.system.log import start_log

MARKER = "zebra-marker"
STEPS = [
    tool_call("terminal", match="work", command="while [ ! -e go ]; do sleep 0.2; done"),
    tool_call("terminal", match="tidy", command=f"rm -rf ./{MARKER}"),
    tool_call("clarify", match="choose", question=f"Which {MARKER}?"),
]


def displayed():
    return int(output("dunstctl", "count", "displayed"))


def daemon_log():
    return Path(os.environ["RIG_DIR"], "log", "dunst.log").read_text()


class Agent:
    """A backend process of its own, as the TUI starts one."""

    def __init__(self, hermes, stack):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        python = hermes.program.with_name("python")
        self.process = stack.enter_context(hermes.start(python, "-m", "tui_gateway.entry", **pipes))
        stack.callback(self.process.kill)

    def prompt(self, text, event):
        def submit():
            self.session = BackendSession(self.process, None)
            self.session.ask("prompt.submit", event, text=text)

        meanwhile(submit)


def three_agents(folder):
    config = {"approvals": {"mode": "manual", "timeout": 200}, **NO_TITLES}
    with RealHermes(folder, STEPS, config=config) as hermes, ExitStack() as stack:
        hermes.tray("connect")
        shell = start_shell(Workspace(hermes.environment))
        stack.callback(shell.stop)
        stack.callback((folder / "project" / "go").touch)
        until((hermes.home / "plugin-data/hermes-tray/endpoint").exists)
        stack.callback(lambda: print("at the end:", states(), displayed()))
        working, approving, asking = (Agent(hermes, stack) for _ in range(3))
        first_shown = {}

        def agents():
            return shell.reading.snapshot.agents

        def states():
            return sorted(agent.state.waiting_for or agent.state.name for agent in agents())

        def rows():
            listed = shell.popup.rows
            return [listed.row_at(place) for place in range(listed.model().rowCount())]

        def note_delays():
            for state in (agent.state for agent in agents() if agent.state.waiting_for):
                first_shown.setdefault(state.waiting_for, time.time() - state.since)

        shell.reading_shown.connect(note_delays)
        working.prompt("work", "tool.start")
        until(lambda: states() == ["working"] and agents()[0].activity.tool == "terminal")
        calm_icon, calm_panel = shell.icon.icon_content, panel()
        assert displayed() == 0

        approving.prompt("tidy", "approval.request")
        until(lambda: states() == ["approval", "working"] and displayed() == 1)
        urgent_tone = shell.icon.icon_content.tone
        assert (calm_icon.tone, urgent_tone) == ("working", "needs_you")
        until(lambda: panel() != calm_panel)
        asking.prompt("choose", "clarify.request")
        until(lambda: states() == ["approval", "question", "working"] and displayed() == 2)
        print("from asking to the icon, in seconds:", json.dumps(first_shown))
        assert daemon_log().count("needs you'") == 2, daemon_log()
        assert (shell.icon.icon_content.text, MARKER in daemon_log()) == ("2", False)
        output("rig-click")
        until(shell.popup.isVisible)
        for row, words in zip(rows(), ("approval", "question", "terminal"), strict=True):
            assert words in row.doing, row

        meanwhile(lambda: approving.session.ask("approval.respond", choice="deny"))
        until(lambda: states() == ["done", "question", "working"] and displayed() == 1)
        asking.process.kill()
        asking.process.wait()
        until(lambda: states() == ["done", "failed", "working"] and displayed() == 0)
        assert shell.icon.icon_content.tone != urgent_tone
        (folder / "project" / "go").touch()
        until(lambda: sorted(row.state for row in rows()) == ["done", "done", "failed"])
        assert daemon_log().count("summary:") == 2, daemon_log()


def clicks(folder):
    tray = Tray(folder)
    tray.price_house()
    journal = tray.journal()
    journal.call()
    shell = start_shell(tray.workspace())
    assert "desktop_notifier" not in sys.modules
    for count, (name, what) in enumerate({"first": "question", "second": "approval"}.items(), 1):
        tray.now += 1
        journal.call(at=tray.now, session=name)
        journal.add("wait", tray.now, name, what=what)
        shell.act(Refresh())
        until(lambda count=count: displayed() == count)
    keys = {agent.session.session_id: agent.session.key for agent in shell.reading.snapshot.agents}
    for name, left in (("first", 1), ("second", 0)):
        output("dunstctl", "action", "0")
        until(lambda name=name: shell.popup_host.pinned_session == keys[name])
        assert shell.popup.isVisible()
        output("dunstctl", "close")
        until(lambda left=left: displayed() == left)
    journal.call(dollars(50), tray.now)
    shell.act(Refresh())
    until(lambda: "spent $50" in daemon_log() and displayed())
    shell.stop()
    until(lambda: displayed() == 0)


def no_daemon(folder):
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={folder}/absent"
    start_log(folder / "log")
    tray = Tray(folder)
    tray.price_house()
    tray.journal().call(dollars(50), tray.now)
    shell = start_shell(tray.workspace())
    (banner,) = until(lambda: list(shell.notifier.banners.values()))
    assert banner.isVisible() and "spent $50" in banner.notification.title
    shell.stop()


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
