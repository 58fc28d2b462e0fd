"""Writes tests/fixtures/format-2. Once that format is released, never run it again."""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.rigs.sources import NOON
from tests.rigs.tray import Tray

FOLDER = Path(__file__).parents[1] / "fixtures" / "format-2"


def write_turn(journal, session):
    """One call of $0.0088 and a tool that waits 20 s for an approval."""
    tool = {"name": "terminal", "duration_ms": 21_000, "waited_ms": 20_000, "result_bytes": 4000}
    journal.add("turn_start", NOON, session, v=2, source="cli", project="/projects/acme")
    answer = {"usage.prompt_tokens": 10_000, "usage.cached_tokens": 9000}
    answer["usage.completion_tokens"] = 500
    journal.call(at=NOON + 6, session=session, v=2, answer=answer, context_limit=200_000)
    journal.add("wait", NOON + 7, session, v=2, what="approval")
    journal.add("wait", NOON + 27, session, v=2, what="approval", waited_ms=20_000)
    journal.add("tool", NOON + 28, session, v=2, failed=False, **tool)
    journal.add("turn_end", NOON + 29, session, v=2, outcome="failed")


def make(tray):
    tray.price_house()
    write_turn(tray.journal(), "s1")
    tray.state().book(session="imported", calls=3, usage=(25_000, 0, 0, 0, 0))
    tray("budget", "set", "day", "5", "--stop")
    tray("config", "set", "notify.done", "false")
    tray.total()
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    shutil.copy(tray.data / "settings.toml", FOLDER)
    with closing(sqlite3.connect(tray.data / "ledger.db")) as db:
        db.execute("VACUUM INTO ?", (str(FOLDER / "ledger.db"),))
    unread = tray.journal()
    write_turn(unread, "s2")
    shutil.copy(unread.path, FOLDER / "journal.jsonl")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, closing(Tray(Path(scratch))) as scratch_tray:
        make(scratch_tray)
