"""A temporary Hermes home with a sample history, and sample agents. One goes on working."""

import json
import os
import random
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tray_app.domain.budgets import USD
from tray_app.domain.holds import Question
from tray_app.domain.zone import local_zone
from tray_app.hermes.homes import DEFAULT_PROFILE, PLUGIN_NAME, Home
from tray_app.hermes.records import FORMAT
from tray_app.service.demo.sample_agents import (
    WORKING_TITLE,
    dear_session,
    ending_at,
    name_session,
    quiet_agents,
    save_sample_limits,
)
from tray_app.service.demo.sample_sessions import (
    JOBS,
    TOOLSET,
    Record,
    SampleSession,
    finished_session,
)
from tray_app.service.features.budget_changes import set_budget
from tray_app.service.features.catching_up import catch_up
from tray_app.service.features.connection import bridge_setup
from tray_app.service.features.holds import refusal
from tray_app.service.features.suggestions.stored import refresh_suggestions
from tray_app.service.workspace import DEMO_MARK, Workspace
from tray_app.system.files import save_atomically
from tray_app.system.loopback import tell

DAYS = 45
SESSIONS_A_DAY = 9
LIVE_TURNS = 12
DAILY_LIMIT = "15"
HELD_PAUSE_S = 0.5


class SampleJournal:
    def __init__(self, home: Home) -> None:
        self._writer, self._number = os.urandom(8).hex(), 0
        self._path = home.journal / f"{time.strftime('%Y-%m-%d')}-{self._writer}.jsonl"
        home.journal.mkdir(parents=True, exist_ok=True)
        self.append([{"kind": "toolset", "at": time.time(), "id": "sample", "sizes": TOOLSET}])

    def append(self, records: Iterable[Record]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            for record in records:
                self._number += 1
                numbered = {**record, "v": FORMAT, "writer": self._writer, "n": self._number}
                file.write(json.dumps(numbered) + "\n")


def sample_workspace(real: Workspace, folder: Path, days: int = DAYS) -> Workspace:
    """It shares nothing with the user's own files."""
    home = Home(folder / "hermes", DEFAULT_PROFILE)
    folders = {"HERMES_HOME": str(home.path), "HERMES_TRAY_HOME": str(folder / "tray")}
    folders["HERMES_MANAGED_DIR"] = str(folder / "unmanaged")
    workspace = Workspace({**real.environment, **folders, DEMO_MARK: "1"}, real.now)
    save_atomically(home.config, f"plugins:\n  enabled: [{PLUGIN_NAME}]\n".encode())
    jobs = [{"id": job, "name": name} for job, name in JOBS.items()]
    save_atomically(home.path / "cron" / "jobs.json", json.dumps({"jobs": jobs}).encode())
    bridge_setup.install(home, workspace.environment)
    rng, journal, now = random.Random(7), SampleJournal(home), real.now()
    zone = local_zone()
    today = zone.day_of(now)
    for day in range(today - days + 1, today + 1):
        hours = (7, 22) if day < today else (0, max(0, (now - zone.start_of(day)) / 3600 - 1))
        for _session in range(
            round(SESSIONS_A_DAY * rng.uniform(0.4, 1.3) / (1 + (day % 7 in (0, 6))))
        ):
            records = finished_session(rng, zone.start_of(day) + 3600 * rng.uniform(*hours))
            journal.append(record for record in records if record["at"] < now - 600)
    return workspace


@contextmanager
def running_demo(real: Workspace) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(
        prefix="hermes-tray-demo-", ignore_cleanup_errors=True
    ) as name:
        workspace, stop = sample_workspace(real, Path(name)), threading.Event()
        home = workspace.homes[0]
        SampleJournal(home).append(quiet_agents(home, workspace.now()))
        yesterday_morning = local_zone().start_of(workspace.today - 1) + 9.2 * 3600
        SampleJournal(home).append(dear_session(home, yesterday_morning))
        catch_up(workspace)
        save_sample_limits(workspace)
        refresh_suggestions(workspace)
        set_budget(workspace, "day", "", "", USD, DAILY_LIMIT, stops=True)
        agent = threading.Thread(target=_work, args=(workspace.another(), stop), daemon=True)
        agent.start()
        try:
            yield workspace
        finally:
            stop.set()
            agent.join()
            workspace.close()


def _work(workspace: Workspace, stop: threading.Event) -> None:
    """Plays sessions in real time, with the events that the bridge would send."""
    home = workspace.homes[0]
    rng, journal = random.Random(11), SampleJournal(home)
    with closing(workspace):
        while not stop.is_set():
            session = SampleSession(rng, time.time(), "cli", model=0)
            name_session(home, session.id, WORKING_TITLE)
            journal.append(ending_at(list(session.turns(6)), time.time()))
            for record in session.turns(LIVE_TURNS):
                _wait_while_held(workspace, record, stop)
                for pause_s, event in _events(record):
                    if stop.wait(pause_s):
                        return
                    if event["kind"] == record["kind"]:
                        journal.append([{**record, "at": time.time()}])
                    tell(home.bridge_data / "endpoint", {**event, "session": session.id})
            journal.append([{"kind": "close", "at": time.time(), "session": session.id}])


def _wait_while_held(workspace: Workspace, record: Record, stop: threading.Event) -> None:
    question = Question(session_id=record["session"], model=record.get("model", ""))
    while record["kind"] == "call" and refusal(workspace, question):
        if stop.wait(HELD_PAUSE_S):
            return


def _events(record: Record) -> Iterator[tuple[float, Record]]:
    if record.get("outcome") == "ok":
        yield 0, {"kind": "call_start"}
        streaming_s = (record["duration_ms"] - record["ttft_ms"]) / 1000
        for quarter in range(int(streaming_s * 4)):
            chars = int(record["usage"][3] * quarter / streaming_s)
            pause_s = 0.25 if quarter else record["ttft_ms"] / 1000
            yield pause_s, {"kind": "stream", "chars": chars, "seconds": quarter / 4}
        yield 0, {"kind": "call", "tool": ""}
    else:
        pause_s = 3 if record["kind"] == "turn_start" else record.get("duration_ms", 0) / 1000
        yield pause_s, {"kind": record["kind"]}
