"""A real Prometheus and a real sshd, on loopback."""

import contextlib
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import threading
import time
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest

from tests.rigs.collecting import collecting, running
from tests.rigs.hermes import ROOT, free_port, is_listening, wait_until
from tests.rigs.tray import Tray, tokens

pytestmark = pytest.mark.end_to_end


def prometheus(folder, port, config):
    (folder / "prometheus.yml").write_text(json.dumps(config))
    command = [
        "prometheus",
        f"--config.file={folder}/prometheus.yml",
        f"--storage.tsdb.path={folder}/db",
        f"--web.listen-address=127.0.0.1:{port}",
    ]
    return running(command, stderr=subprocess.DEVNULL)


def query(port, expression):
    url = f"http://127.0.0.1:{port}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
    try:
        with urllib.request.urlopen(url) as response:
            return {
                tuple(r["metric"].values()): float(r["value"][1])
                for r in json.load(response)["data"]["result"]
            }
    except OSError:
        return None


def test_prometheus_queries_equal_the_report_and_the_dashboard_has_data(tray, tmp_path):
    journal, port = tray.journal(), free_port()
    for n in range(60):
        tray.price_house(f"m{n}")
        journal.call(at=time.time() - 9, model=f"m{n}")
    tray("budget", "set", "day", "100")
    with collecting(tray) as api:
        job = {"job_name": "tray", "scrape_interval": "1s"}
        job["authorization"] = {"credentials_file": str(tray.data / "api.token")}
        job["static_configs"] = [{"targets": [f"127.0.0.1:{api.port}"]}]
        with prometheus(tmp_path, port, {"scrape_configs": [job]}):
            by_model = wait_until(lambda: query(port, "sum by (model) (hermes_tray_cost_usd)"), 90)
            assert (len(by_model), by_model["m0",]) == (51, tray.by("model")["m0"])
            assert sum(by_model.values()) == pytest.approx(tray.total()["cost_usd"])
            assert query(port, "sum(hermes_tray_tokens)") == {(): tokens(tray.total())}
            dashboard = json.loads((ROOT / "assets/service/grafana-dashboard.json").read_bytes())
            for panel in dashboard["panels"]:
                wait_until(lambda panel=panel: query(port, panel["targets"][0]["expr"]))


def test_otlp_follows_the_conventions_and_a_receiver_that_is_down_delays_nothing(tray):
    received, port = [], free_port()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append(ExportMetricsServiceRequest.FromString(body))
            self.send_response(200)
            self.end_headers()

    tray("config", "set", "export.otlp_endpoint", f"http://127.0.0.1:{port}")
    with collecting(tray) as api:
        api("GET", "/snapshot")
        time.sleep(1)
        tray.journal().call(at=time.time(), ttft_ms=700)
        assert tray.total()["calls"] == 1
        with HTTPServer(("127.0.0.1", port), Receiver) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            wait_until(lambda: received, 60)
            server.shutdown()
    metrics = received[0].resource_metrics[0].scope_metrics[0].metrics
    assert {m.name: sorted(point.sum for point in m.histogram.data_points) for m in metrics} == {
        "gen_ai.client.token.usage": [500, 10_000],
        "gen_ai.client.operation.duration": [5],
        "gen_ai.client.operation.time_to_first_chunk": [0.7],
    }


@pytest.mark.skipif(
    "VICTORIA_METRICS" not in os.environ, reason="set VICTORIA_METRICS to one that takes OTLP"
)
def test_a_real_receiver_accepts_the_otlp_export(tray, tmp_path):
    port = free_port()
    tray("config", "set", "export.otlp_endpoint", f"http://127.0.0.1:{port}/opentelemetry")
    receiver = [
        os.environ["VICTORIA_METRICS"],
        f"-httpListenAddr=127.0.0.1:{port}",
        f"-storageDataPath={tmp_path}/db",
        "-opentelemetry.usePrometheusNaming",
        "-search.latencyOffset=1s",
    ]
    with running(receiver, stderr=subprocess.DEVNULL), collecting(tray) as api:
        api("GET", "/snapshot")
        time.sleep(2)
        tray.journal().call(at=time.time())
        sums = wait_until(
            lambda: query(port, "sum by (gen_ai_token_type) (gen_ai_client_token_usage_sum)"), 60
        )
    assert sums == {("input",): 10_000, ("output",): 500}


@pytest.fixture
def sshd(tmp_path, small_disk):
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        pytest.skip("sshd needs the real root")
    small_disk(Path("/run/sshd"))
    key, port = tmp_path / "key", free_port()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    options = [
        f"AuthorizedKeysFile={key}.pub",
        "StrictModes=no",
        "ListenAddress=127.0.0.1",
        "PidFile=none",
        "UsePAM=yes",
    ]
    command = [shutil.which("sshd"), "-D", "-f", os.devnull, "-p", str(port), "-h", key]
    with running([*command, *(f"-o{option}" for option in options)]) as server:
        wait_until(lambda: is_listening(port))
        known = f"-o UserKnownHostsFile={tmp_path}/known -o StrictHostKeyChecking=accept-new"
        yield server, f"ssh -F {os.devnull} -p {port} -i {key} {known}"


def test_a_remotes_calls_arrive_exactly_through_broken_connections(tray, tmp_path, sshd):
    server, ssh = sshd
    far, rng = Tray(tmp_path / "far"), random.Random(5)
    far.now = tray.now = time.time()
    far.price_house()
    journal, state = far.journal(), far.state()
    state.book(session="imported")
    program = shlex.join(
        ["env", *(f"{k}={v}" for k, v in far.environment.items()), sys.executable, "-m", "tray_app"]
    )
    assert (
        tray.run("remote", "add", "far", "127.0.0.1", "--ssh", ssh, "--program", "nonesuch").status
        == 1
    )
    tray("remote", "add", "far", "127.0.0.1", "--ssh", ssh, "--program", program)
    assert tray.by("host") == {"far": 0.0088}

    def cut():
        for child in psutil.Process(server.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()

    with collecting(tray):
        for round_ in range(8):
            for n in range(300):
                journal.call(at=time.time(), session=f"s{round_ % 3}-{n}")
            time.sleep(rng.uniform(0.3, 2.5))
            cut()
        wait_until(lambda: tray.total() == far.total(), 90)
        assert tray.by("host", "calls") == {"far": 2401}
        assert "s1-299" in tray("status")["live"]["session_ids"]
        cut()
        server.kill()
        wait_until(lambda: tray("remote", "list")["remotes"][0]["stale"])
        assert (tray("report")["stale"], tray.total()["calls"]) == (True, 2401)
    far.close()
