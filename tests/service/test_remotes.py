"""Following another machine, with a stand-in for ssh that runs the real `feed`."""

import json
import sys

import pytest

from tests.rigs import fake_ssh
from tests.rigs.sources import DAY, NOON
from tests.rigs.tray import Tray


class Server(Tray):
    """The other machine. Only it knows the price of the model "house": $0.0176 a call."""

    def __init__(self, folder):
        super().__init__(folder)
        self.price_house(times=2)
        self.link()

    def link(self, **faults):
        link = {"environment": self.environment, "now": self.now, **faults}
        (self.folder / "link.json").write_text(json.dumps(link), "utf-8")

    def add_to(self, tray, name="vps"):
        ssh = f'"{sys.executable}" "{fake_ssh.__file__}" "{self.folder.parent}"'
        return tray.run("remote", "add", name, self.folder.name, "--ssh", ssh)

    def last_sent(self):
        return (self.folder / "sent").read_text("utf-8")


@pytest.fixture
def tray(bare_tray):
    return bare_tray


@pytest.fixture
def server(tray):
    server = Server(tray.folder / "server")
    yield server
    server.close()


def listed(tray):
    return tray("remote", "list")["remotes"]


def calls_and_cost(tray):
    total = tray.total()
    return total["calls"], total["cost_usd"]


def test_a_remote_is_added_listed_and_removed_and_its_calls_stay(tray, server):
    server.journal().call()
    assert server.add_to(tray).status == 0
    (remote,) = listed(tray)
    assert (remote["name"], remote["target"], remote["stale"]) == ("vps", "server", False)
    again = server.add_to(tray, "twin")
    assert (again.status, "already there as vps" in again.err) == (2, True)
    assert tray("remote", "remove", "vps")["remotes"] == []
    server.journal().call(session="after")
    assert calls_and_cost(tray) == (1, 0.0176)
    assert tray.run("remote", "remove", "vps").status == 2


def test_a_remote_that_is_added_again_is_not_counted_twice(tray, server):
    server.journal().call()
    server.add_to(tray)
    tray("remote", "remove", "vps")
    assert server.add_to(tray).status == 0
    assert calls_and_cost(tray) == (1, 0.0176)


def test_every_figure_arrives_as_the_remote_has_it(tray, server):
    journal = server.journal()
    journal.call((1000, 9000, 200, 500, 70))
    journal.call(reported={"cost": 0.03})
    journal.call(provider="openai-codex")
    journal.call(model="mystery")
    journal.call(None, outcome="error")
    journal.call(None)
    server.state("work").book(at=NOON - DAY, session="imported")
    server.add_to(tray)
    here = tray("report", "--range", "all", "--by", "day")
    there = server("report", "--range", "all", "--by", "day")
    assert (here["rows"], here["total"]) == (there["rows"], there["total"])
    assert (here["total"]["calls"], here["total"]["cost_usd"]) == (7, 0.0662)


def test_the_same_session_id_on_two_machines_is_two_sessions(tray, server):
    for machine in (tray, server):
        machine.journal().call()
    server.add_to(tray)
    assert tray.by("host", "calls") == {"local": 1, "vps": 1}


def work(machine, at, *, recorded=True):
    if recorded:
        machine.journal().call(at=at)
    machine.state().book(at=at)


def test_a_server_under_two_names_counts_once(tray, server):
    work(server, NOON)
    server.add_to(tray, "bulid")
    by_another_way = (
        "./server",
        "--ssh",
        f'"{sys.executable}" "{fake_ssh.__file__}" "{tray.folder}"',
    )
    assert "already there as bulid" in tray.run("remote", "add", "vpn", *by_another_way).err
    tray("remote", "remove", "bulid")
    server.add_to(tray, "build")
    assert tray.by("host") == {"build": 0.0176}


@pytest.mark.parametrize("is_remote_first", [True, False])
@pytest.mark.parametrize("recorded", [True, False])
def test_a_server_that_is_also_a_local_home_counts_once(tray, server, is_remote_first, recorded):
    work(server, NOON, recorded=recorded)
    server.journal().call(at=NOON + 1, session="")
    steps = [
        lambda: server.add_to(tray),
        lambda: tray("config", "set", "hermes.homes", str(server.home)),
    ]
    for step in steps if is_remote_first else reversed(steps):
        step()
        assert tray.total()["calls"] == 2
    for n, machine in enumerate((tray, server, tray), 1):
        machine("clear-history", "--yes")
        work(server, NOON + 10 * n, recorded=recorded)
        assert tray.by("host", "calls") == {"local": 2 + n}


def test_the_users_own_price_applies_to_a_remotes_calls(tray, server):
    journal = server.journal()
    journal.call(model="unlisted")
    server.add_to(tray)
    assert calls_and_cost(tray) == (1, None)
    tray.price_house("unlisted")
    assert calls_and_cost(tray) == (1, 0.0088)
    journal.call(at=NOON + 9, model="unlisted")
    assert calls_and_cost(tray) == (2, 0.0176)


def test_a_forgotten_host_leaves_every_total_and_can_come_back(tray, server):
    work(server, NOON)
    server.add_to(tray)
    assert "1 call was forgotten" in tray.run("data", "forget", "--host", "vps", "--yes").err
    assert (listed(tray), tray.total()["calls"], tray("sessions")["sessions"]) == ([], 0, [])
    server.add_to(tray)
    assert calls_and_cost(tray) == (1, 0.0176)


def test_only_sessions_that_grew_are_sent_again(tray, server):
    journal = server.journal()
    for session in ("resting", "growing"):
        journal.call(session=session)
    server.add_to(tray)
    journal.call(at=NOON + 9, session="growing")
    assert calls_and_cost(tray) == (3, 0.0528)
    assert [name in server.last_sent() for name in ("resting", "growing")] == [False, True]
    assert calls_and_cost(tray) == (3, 0.0528)
    assert "growing" not in server.last_sent()


def test_a_call_corrected_there_is_corrected_here(tray, server):
    journal = server.journal()
    number = journal.call()
    server.add_to(tray)
    journal.add("supplement", call=number, usage=(1000, 9000, 0, 1500, 0))
    assert calls_and_cost(tray) == (1, 0.0376)


def test_clearing_history_there_changes_no_total_here(tray, server):
    journal = server.journal()
    for n, session in enumerate(("old", "old", "later")):
        journal.call(at=NOON + n, session=session)
    server.add_to(tray)
    assert server("clear-history", "--yes")["cleared_sessions"] == 2
    assert calls_and_cost(tray) == (3, 0.0528)
    journal.call(at=NOON + 9, session="old")
    assert calls_and_cost(tray) == (4, 0.0704)


def test_a_greeting_before_the_feed_is_passed_over(tray, server):
    server.journal().call()
    server.link(before='Welcome to Übuntu\r\n\n{"motd": 1}\n')
    assert server.add_to(tray).status == 0
    assert calls_and_cost(tray) == (1, 0.0176)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        pytest.param({"down": True}, "Connection refused", id="host down"),
        pytest.param({"cut": True}, "The connection ended", id="a line cut short"),
        pytest.param({"instead": "no feed\n"}, "The connection ended", id="only chatter"),
        pytest.param({"instead": '{"format": 1, ]\n'}, "cannot read", id="garbage"),
    ],
)
def test_a_fault_marks_the_host_stale_and_loses_nothing(tray, server, fault, cause):
    journal = server.journal()
    journal.call()
    server.add_to(tray)
    journal.call(at=NOON + 9)
    server.link(**fault)
    (remote,) = listed(tray)
    assert (remote["stale"], cause in remote["error"]) == (True, True)
    report = tray.run("report", "--json")
    assert (json.loads(report.out)["total"]["calls"], "vps" in report.err) == (1, True)
    server.link()
    report = tray.run("report", "--json")
    assert (json.loads(report.out)["total"]["calls"], report.err) == (2, "")


def test_a_host_that_does_not_answer_is_not_added(tray, server):
    server.link(down=True)
    outcome = server.add_to(tray)
    assert (outcome.status, "Connection refused" in outcome.err, listed(tray)) == (1, True, [])


def test_this_machines_own_ledger_is_refused(tray, server):
    tray.journal().call()
    server.link(environment=tray.environment)
    outcome = server.add_to(tray)
    assert (outcome.status, "own ledger" in outcome.err, listed(tray)) == (1, True, [])
    assert calls_and_cost(tray) == (1, None)


@pytest.mark.parametrize("name", ["local", "two words", ""])
def test_a_name_that_reports_could_not_use_is_refused(tray, server, name):
    assert (server.add_to(tray, name).status, listed(tray)) == (2, [])


def test_a_remotes_balances_come_along_by_profile_and_go_with_it(tray, server):
    for profile, usd in (("", "12.5"), ("work", "3")):
        server.journal(profile).call(provider="nous", limits={"x-nous-credits-remaining-usd": usd})
    server.add_to(tray)
    left = {limit["account"]: limit["remaining_usd"] for limit in tray("status")["limits"]}
    assert left == {"@vps": 12.5, "work@vps": 3}
    tray("remote", "remove", "vps")
    assert tray("status")["limits"] == []
