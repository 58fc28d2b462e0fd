"""A wait for the user on another machine."""

import time

import pytest

from tests.service.test_remotes import Server
from tray_app.service.features.agents import list_agents
from tray_app.service.features.remotes import feed


def states(tray):
    tray("remote", "list")
    return [(a.session.host, a.state.name) for a in list_agents(tray.workspace(), {})]


def test_a_remotes_wait_stands_here_until_it_is_answered_however_long(tray, tmp_path):
    server = Server(tmp_path / "hosts" / "vps")
    journal = server.journal()
    journal.add("turn_start", server.now - 3010)
    journal.call(at=server.now - 3005)
    journal.add("wait", server.now - 3000, what="question")
    server.add_to(tray)
    assert states(tray) == [("vps", "needs_you")]
    journal.add("wait", server.now, what="question", waited_ms=3_000_000)
    assert states(tray) == [("vps", "working")]


def test_a_wait_cuts_short_the_pause_after_a_slow_batch(tray, monkeypatch):
    journal, naps = tray.journal(), []
    journal.call(at=tray.now - 5)

    class Enough(Exception):
        pass

    def sleep(_seconds):
        naps.append(1)
        if len(naps) == 3:
            journal.add("wait", tray.now, what="approval")

    def send(line):
        if b"wait_start" in line:
            raise Enough

    monkeypatch.setattr(feed, "BUSY_SHARE", 1e-9)
    monkeypatch.setattr(time, "sleep", sleep)
    with pytest.raises(Enough):
        feed.feed(tray.workspace(), 0, send, once=False)
    assert len(naps) == 3
