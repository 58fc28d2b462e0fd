"""What the running meter asks of the ledger and of Hermes as it publishes."""

import pytest

from tray_app.service.background import meter as publishing
from tray_app.service.background.activities import Event
from tray_app.service.background.schedule import Schedule
from tray_app.service.features.remotes.hosts import Followers


def started_meter(tray, screen):
    tray.journal().call(at=tray.now)
    tray.total()
    workspace = tray.workspace()
    meter = publishing.Meter(workspace, Schedule(), Followers(workspace, print), screen)
    meter.refresh()
    meter.publish()
    return meter


def test_more_of_an_answer_updates_its_rate_without_a_query(tray):
    meter, queries = started_meter(tray, None), []
    meter.activities.hear(Event("stream", "s1", chars=400, seconds=1), tray.now)
    meter.publish()
    meter._workspace.ledger.db.set_trace_callback(queries.append)
    meter.activities.hear(Event("stream", "s1", chars=1600, seconds=2), tray.now + 1)
    meter.publish()
    (agent,) = meter.reading.snapshot.agents
    assert (agent.activity.live_tps, queries) == (200, [])


def test_with_nothing_new_the_screen_is_not_redrawn(tray):
    shown = []
    meter = started_meter(tray, publishing.Screen(shown.append, print, print))
    tray.now += 5
    meter.refresh()
    meter.publish()
    assert len(shown) == 1


@pytest.mark.parametrize("has_screen", [False, True])
def test_titles_are_read_only_for_a_screen(tray, monkeypatch, has_screen):
    monkeypatch.setattr(
        publishing, "titles_of", lambda _workspace, sessions: {s.key: "Title" for s in sessions}
    )
    meter = started_meter(tray, publishing.Screen(print, print, print) if has_screen else None)
    assert list(meter.reading.snapshot.titles.values()) == (["Title"] if has_screen else [])
