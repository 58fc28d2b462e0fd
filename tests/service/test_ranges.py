"""Which days a range holds, at both of its ends."""

import pytest

from tests.rigs.sources import utc
from tray_app.domain.zone import local_zone


@pytest.mark.parametrize(
    ("words", "first", "day_after"),
    [
        ("--range today", "2026-10-14", "2026-10-15"),
        ("--range 7d", "2026-10-08", "2026-10-15"),
        ("--range month", "2026-10-01", "2026-10-15"),
        ("--since 2026-10-03 --until 2026-10-05", "2026-10-03", "2026-10-06"),
        ("--since 2026-10-03 --until 2026-10-03", "2026-10-03", "2026-10-04"),
    ],
)
def test_a_range_runs_from_midnight_to_midnight(tray, words, first, day_after):
    journal, start, end = tray.journal(), utc(f"{first}T00:00"), utc(f"{day_after}T00:00")
    tray.now = utc("2026-10-14T23:59:59")
    for at, output in ((start - 1, 1), (start, 20), (end - 1, 300), (end, 4000)):
        journal.call((0, 0, 0, output, 0), at)
    assert tray.total(*words.split())["output_tokens"] == 320
    assert tray.total("--since", first)["output_tokens"] == 4320
    assert tray.total("--range", "all")["output_tokens"] == 4321


def test_a_range_needs_real_days_in_order(tray):
    backwards = tray.run("report", "--since", "2026-10-04", "--until", "2026-10-03")
    assert (backwards.status, "after the last" in backwards.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "moment", "hour"),
    [
        ("Europe/Berlin", "2026-03-29T00:59:59", 1),
        ("Europe/Berlin", "2026-03-29T01:00:00", 3),
        ("Asia/Kolkata", "2026-10-14T18:29:59", 23),
        ("Asia/Kolkata", "2026-10-14T18:30:00", 0),
    ],
)
def test_the_hour_changes_on_the_second(zone, name, moment, hour):
    zone(name)
    assert local_zone().hour_of(utc(moment)) == hour


def test_zones_that_differ_only_in_summer_are_told_apart(zone):
    hours = []
    for name in ("Europe/London", "UTC"):
        zone(name)
        hours.append(local_zone().hour_of(utc("2026-07-01T12:00")))
    assert hours == [13, 12]
