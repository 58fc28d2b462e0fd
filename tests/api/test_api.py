import json
import shlex
import socket
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rigs.collecting import OURS, collecting, running
from tests.rigs.hermes import is_listening, wait_until


@pytest.fixture
def api(tray):
    tray.now = time.time()
    tray.journal().call(at=tray.now - 1)
    with collecting(tray) as client:
        yield client


def test_each_route_gives_what_the_command_does(api, tray):
    for path, words in {
        "/snapshot": ["status"],
        "/report?range=7d&by=day": ["report", "--range", "7d", "--by", "day"],
        "/history?limit=200": ["sessions"],
        "/explain?range=7d": ["explain", "--range", "7d"],
        "/explain?session=s1&turn=1": ["explain", "s1", "--turn", "1"],
        "/report?range=30d&only=model=house&only=model=x&only=source=cli": [
            *("report", "--range", "30d", "--only", "model=house"),
            *("--only", "model=x", "--only", "source=cli"),
        ],
        "/history?range=yesterday&only=model=x": [
            "sessions",
            "--range=yesterday",
            "--only=model=x",
        ],
        "/sessions": ["sessions"],
        "/config": ["config", "list"],
    }.items():
        assert api("GET", path) == (200, tray(*words))
    assert api("GET", "/health")[1]["homes"] == tray("doctor")["homes"]
    assert api("GET", "/status")[1]["collector"]["problem"] is None
    assert api("POST", "/reset", "{}")[1]["session_id"] == "s1"
    assert tray("status")["session"]["llm_calls"] == 0
    assert api("POST", "/clear-history") == (200, {"schema": 1, "cleared_sessions": 0})
    assert api("POST", "/config", '{"api.enabled": false}')[0] == 200
    wait_until(lambda: not is_listening(api.port))


def test_what_is_refused(api, tray):
    refused = [
        api("GET", "/snapshot", Authorization=""),
        api("GET", "/metrics", Authorization="Bearer wrong"),
        api("GET", "/snapshot", Host=f"site.example:{api.port}"),
        api("POST", "/reset", Origin="https://site.example"),
        api("POST", "/config", "x" * 70_000),
        api("POST", "/config", iter([b"x" * 70_000])),
        api("POST", "/config", '{"alerts.command": "anything"}'),
        api("POST", "/config", '{"icon.mode": "cost", "api.port": 1}'),
        api("GET", "/history?limit=201"),
        api("GET", "/report?since=yesterday"),
        api("GET", "/reset"),
    ]
    assert [status for status, _ in refused] == [
        401,
        401,
        403,
        403,
        413,
        413,
        400,
        400,
        400,
        400,
        405,
    ]
    assert all(body["error"] for _, body in refused)
    assert tray("config", "get", "icon.mode")["value"] == "auto"
    assert sys.platform == "win32" or (tray.data / "api.token").stat().st_mode & 0o077 == 0


VALUES = (
    st.none()
    | st.floats()
    | st.integers()
    | st.text(max_size=4)
    | st.lists(st.integers(), max_size=1)
)
BODIES = st.dictionaries(
    st.sampled_from(["session", "all", "icon.mode", "currency.per_usd", "\ud800"]), VALUES
)


@given(st.sampled_from(["/config", "/reset"]), st.binary(max_size=12) | BODIES.map(json.dumps))
def test_no_body_breaks_the_server(api, path, body):
    assert api("POST", path, body)[0] in (200, 400)


def test_snapshots_stream_as_events(api, tray):
    with api.connect("GET", "/events") as stream:
        calls = (
            json.loads(line[5:])["session"]["calls"] for line in stream if line.startswith(b"data:")
        )
        assert next(calls) == 1
        tray.journal().call(at=time.time())
        assert next(count for count in calls if count != 1) == 2


def test_forged_and_malformed_datagrams_change_nothing(api, tray):
    before = api("GET", "/snapshot")
    port, token = (tray.data / "collector.endpoint").read_bytes().split()
    bodies = [
        b"",
        b"[" * 5000,
        b"\xff",
        b'{"kind": 1}',
        b'{"kind": "stream", "session": "s1", "chars": 1e30}',
    ]
    bodies.append(b'{"kind": "call", "session": "s1", "usage": [9, 9, 9, 9, 9]}')
    datagrams = [
        b'wrong {"kind": "call_start", "session": "s1"}',
        *(token + b" " + body for body in bodies),
    ]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for datagram in (*datagrams, token + b' {"kind": "sync"}'):
            sender.sendto(datagram, ("127.0.0.1", int(port)))
        sender.settimeout(30)
        assert sender.recv(100) == b"{}"
    assert api("GET", "/snapshot") == before


def test_an_alert_goes_to_the_log_and_to_the_command(api, tray, tmp_path):
    target = tmp_path / "alert $HOME.json"
    script = "import sys; open(sys.argv[1], 'w').write(sys.stdin.read())"
    words = [sys.executable, "-c", script, str(target)]
    command = (
        " ".join(f'"{word}"' for word in words) if sys.platform == "win32" else shlex.join(words)
    )
    tray("config", "set", "alerts.command", command)
    tray("budget", "set", "day", "0.001")
    alert = json.loads(wait_until(lambda: target.exists() and target.read_text()))
    assert (alert["kind"], alert["session_id"], alert["amount_usd"]) == ("budget", "s1", 0.0088)
    assert "The budget is used up" in (tray.data / "hermes-tray.log").read_text("utf-8")


def test_collect_loads_neither_qt_nor_the_server_until_it_is_on(tray):
    code = "import sys; sys.modules.update(PySide6=None, aiohttp=None, opentelemetry=None); "
    code += "from tray_app.__main__ import main; main()"
    with running([OURS[0], "-c", code, "collect"], tray.environment) as process:
        wait_until((tray.data / "collector.endpoint").exists)
        tray.journal().call()
        assert (tray.total()["calls"], process.poll()) == (1, None)
    assert not (tray.data / "hermes-tray.log").exists()
