"""Ranges and filters pick the same calls in every command."""

import random
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.rigs.sources import DAY, NOON, utc
from tests.rigs.tray import tokens
from tray_app.domain.scope import KEYS, NO_VALUE
from tray_app.present import wording

COMMANDS = ("report", "sessions", "speed", "tokens", "replay")
PROJECTS = ("/clients/acme", "/clients/acme-rival", "/clients/acme/api", "C:\\Work\\Übung", "")
RATE_TIMES = {"house": 1, "house-xl": 3}


def only(*pairs):
    return [word for pair in pairs for word in ("--only", pair)]


def plant_calls(tray, rng):
    """Each call with its labels, tokens and cost. Sessions span days, models and purposes."""
    tray.price_house("house-xl", times=3)
    journals = {"default": tray.journal(), "work": tray.journal("work")}
    calls = []
    for number in range(14):
        job = rng.choice(["", "", "aaaaaaaaaaaa", "bbbbbbbbbbbb"])
        labels = {
            "session": f"cron_{job}_20261010_1200{number:02}" if job else f"s{number}",
            "source": "cron" if job else rng.choice(["cli", "telegram"]),
            "profile": rng.choice(list(journals)),
            "project": rng.choice(PROJECTS),
            "job": job,
            "host": "local",
        }
        journal, session = journals[labels["profile"]], labels["session"]
        times = sorted(NOON - rng.randrange(4 * DAY) for _ in range(rng.randint(1, 7)))
        source, project = labels["source"], labels["project"]
        journal.add("turn_start", times[0] - 9, session, source=source, project=project)
        for at in times:
            fields = {
                "model": rng.choice(list(RATE_TIMES)),
                "provider": rng.choice(["custom", "other"]),
                "purpose": rng.choice(["main", "main", "vision"]),
            }
            prompt, output = rng.randrange(1, 9000), rng.randrange(1, 900)
            journal.call((prompt, 0, 0, output, 0), at, session, source=source, **fields)
            cost = (2 * prompt + 10 * output) * RATE_TIMES[fields["model"]] / 1e6
            day = datetime.fromtimestamp(at, UTC).date().isoformat()
            calls.append({**labels, **fields, "day": day, "tokens": prompt + output, "usd": cost})
    return calls


def summed(calls, key, field):
    sums = Counter()
    for call in calls:
        sums[call[key] or None] += call[field] if field else 1
    return dict(sums)


@pytest.mark.parametrize("seed", range(3))
def test_every_command_counts_the_same_calls_under_any_scope(tray, seed):
    rng = random.Random(seed)
    calls = plant_calls(tray, rng)
    for _ in range(8):
        sample = rng.choice(calls)
        first, last = sorted([sample["day"], rng.choice(calls)["day"]])
        words = ["--since", first, "--until", last]
        if rng.random() < 0.3:
            first, last, words = "0", "9", ["--range", "all"]
        filters = {
            key: {sample[key], rng.choice([sample, *calls])[key]}
            for key in rng.sample(KEYS, rng.randint(0, 3))
        }
        words += only(*(f"{k}={v or NO_VALUE}" for k in filters for v in sorted(filters[k])))
        kept = [
            call
            for call in calls
            if first <= call["day"] <= last and all(call[k] in filters[k] for k in filters)
        ]
        usd = pytest.approx(sum(call["usd"] for call in kept))
        for by in KEYS:
            report = tray("report", "--by", by, *words)
            assert {r["key"]: tokens(r) for r in report["rows"]} == summed(kept, by, "tokens"), (
                words
            )
            assert report["total"]["cost_usd"] == usd
        whole, part = summed(calls, "session", None), summed(kept, "session", None)
        for sort in ("time", "cost"):
            history = tray("sessions", "--sort", sort, *words)
            rows = {row["session_id"]: row for row in history["sessions"]}
            costs = {session: row["cost_usd"] for session, row in rows.items()}
            assert costs == pytest.approx(summed(kept, "session", "usd")), words
            assert {s: row["partial"] for s, row in rows.items()} == {
                session: part[session] < whole[session] for session in part
            }
            assert history["total"]["cost_usd"] == usd
        categories = tray("tokens", *words)["categories"]
        assert sum(one["tokens"] for one in categories) == sum(call["tokens"] for call in kept)
        assert sum(one["cost_usd"] for one in categories) == usd
        for change in ([], ["--cache-ttl", "1h"]):
            assert tray("replay", *change, *words)["before"]["cost_usd"] == usd
        speeds = tray("speed", *words)["rows"]
        main_calls = [call for call in kept if call["purpose"] == "main"]
        assert summed(speeds, "model", "calls") == summed(main_calls, "model", None)


@pytest.fixture
def clients(tray):
    journal = tray.journal()
    for number, project in enumerate(PROJECTS):
        journal.add("turn_start", NOON - 9, f"s{number}", source="cli", project=project)
        journal.call(session=f"s{number}")


@pytest.mark.parametrize(
    ("typed", "projects"),
    {
        "acme": ["/clients/acme"],
        " ACME/ ": ["/clients/acme"],
        "/clients/acme/": ["/clients/acme"],
        "clients\\acme": ["/clients/acme"],
        "c:/work/übung/": ["C:\\Work\\Übung"],
        "ÜBUNG": ["C:\\Work\\Übung"],
        "(none)": [None],
        **{text: [] for text in ("acm", "rival", "/acme", "/clients", "/", "%", "' OR 1 --")},
    }.items(),
)
def test_a_project_is_matched_by_its_whole_name_or_path(tray, clients, typed, projects):
    rows = tray("report", "--by", "project", *only(f"project={typed}"))["rows"]
    assert [row["key"] for row in rows] == projects


@pytest.mark.parametrize("key", KEYS)
def test_a_value_that_matches_nothing_gives_nothing(tray, clients, key):
    value = "2020-01-01" if key == "day" else "nothing=like it"
    report, history, speed, spent, replay = (tray(c, *only(f"{key}={value}")) for c in COMMANDS)
    assert (report["rows"], history["sessions"], speed["rows"]) == ([], [], [])
    assert report["total"]["calls"] == spent["prompt_tokens"] == replay["before"]["tokens"] == 0
    assert [one["only"] for one in (report, history, speed, spent, replay)] == [{key: [value]}] * 5
    assert [tray.run(command, *only(f"{key}={value}")).status for command in COMMANDS] == [0] * 5


@pytest.mark.parametrize("command", COMMANDS)
def test_a_wrong_filter_is_refused_by_name(tray, clients, command):
    for pair, named in {
        "client=acme": "“client”. Use one of model, provider",
        "acme": "“acme” is not a filter",
        "project=": "“project=” is not a filter",
        "=acme": "“=acme” is not a filter",
        "day=monday": "“monday” is not a date",
    }.items():
        outcome = tray.run(command, *only(pair))
        assert (outcome.status, outcome.out, named in outcome.err) == (2, "", True)


def test_every_grouping_is_a_filter():
    assert tuple(wording.DIMENSIONS) == KEYS


def test_a_cron_job_goes_by_its_name_or_its_id(tray, clients):
    (tray.home / "cron").mkdir()
    (tray.home / "cron/jobs.json").write_text('{"jobs": [{"id": "abcdef012345", "name": "News"}]}')
    tray.journal().call(session="cron_abcdef012345_20261014_120000", source="cron")
    totals = [tray.total(*only(f"job={job}")) for job in ("news", "abcdef012345", "new")]
    assert [total["calls"] for total in totals] == [1, 1, 0]


def test_a_session_across_the_edge_says_that_it_shows_a_part(tray):
    journal = tray.journal()
    journal.call(at=NOON - DAY, model="early")
    journal.call()
    journal.call(at=NOON + 1)
    assert "Part:" not in tray.run("sessions").out
    printed = tray.run("sessions", "--range", "yesterday").out
    assert all(text in printed for text in ("1 of 3", "early", "Part:"))


@pytest.mark.parametrize(
    ("now", "name", "since", "until"),
    [
        ("2027-01-01", "yesterday", "2026-12-31", "2026-12-31"),
        ("2027-03-01", "30d", "2027-01-31", "2027-03-01"),
        ("2027-01-31", "last-month", "2026-12-01", "2026-12-31"),
        ("2028-03-01", "last-month", "2028-02-01", "2028-02-29"),
    ],
)
def test_the_days_of_a_named_range(tray, now, name, since, until):
    tray.now = utc(f"{now}T00:00:01")
    report = tray("report", "--range", name)
    assert (report["since"], report["until"]) == (since, until)


def test_a_dot_is_the_project_of_the_working_folder(tray, clients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    journal = tray.journal()
    journal.add("turn_start", NOON - 9, "here", source="cli", project=str(Path.cwd()))
    journal.call(session="here")
    found = tray("sessions", *only("project=."))["sessions"]
    assert [one["session_id"] for one in found] == ["here"]


def test_imported_and_continued_sessions_are_filtered_like_others(tray):
    state = tray.state()
    state.book(at=NOON - DAY, session="first")
    state.session("first", cwd="/a", ended_at=NOON - 60, end_reason="compression")
    state.book(session="next", calls=2, model="later")
    state.session("next", cwd="/a", parent_session_id="first")
    state.book(session="apart", calls=4)
    for words, calls in (
        (["--range=all", *only("session=next")], 3),
        (["--range=all", *only("session=first", "model=house")], 1),
        (["--range=today", *only("project=a")], 2),
        (["--range=yesterday", *only("project=a", "source=cli")], 1),
    ):
        (listed,) = tray("sessions", *words)["sessions"]
        assert (listed["session_id"], listed["partial"]) == ("first", calls < 3)
        assert listed["calls"] == tray.total(*words)["calls"] == calls


def test_a_cleared_session_is_not_found_by_its_id(tray):
    tray.journal().call(at=NOON - DAY)
    tray("clear-history", "--yes")
    totals = [tray.total("--range=all", *only(f"session={one}")) for one in ("s1", NO_VALUE)]
    assert [total["calls"] for total in totals] == [0, 1]
