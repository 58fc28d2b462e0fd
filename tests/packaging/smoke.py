"""Smoke test of a frozen app, in a throw-away home. Standard library only.

usage: smoke.py PROGRAM [--tray PROGRAM]

The tray is started on whatever display the environment names; QT_QPA_PLATFORM=offscreen will do.
"""

import argparse
import json
import os
import re
import runpy
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATIENCE_S = 90
DEMO_S = 9


class App:
    def __init__(self, program: str, tray_program: str, folder: Path) -> None:
        self.program, self.tray_program = program, tray_program
        self.home, self.hermes = folder / "tray home ü", folder / "hermes"
        self.hermes.mkdir()
        self._output = folder / "output.txt"
        self._environment = {
            **os.environ,
            "HERMES_TRAY_HOME": str(self.home),
            "HERMES_HOME": str(self.hermes),
            "LANGUAGE": "en",
        }

    def run(self, *words: str, program: str | None = None) -> str:
        finished = subprocess.run(
            [program or self.program, *words],
            env=self._environment,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE_S,
            check=False,
        )
        assert finished.returncode == 0, f"{words}: {finished.returncode}\n{finished.stderr}"
        return finished.stdout

    @contextmanager
    def running(self, *command: str) -> Iterator[None]:
        """The program has to stay up, and to report no error."""
        with self._output.open("wb") as output:
            process = subprocess.Popen(
                command, env=self._environment, stdin=subprocess.PIPE, stdout=output, stderr=output
            )
        try:
            yield
            assert process.poll() is None, f"{command} ended with {process.returncode}"
        finally:
            process.terminate()
            process.communicate(timeout=PATIENCE_S)
            logs = (self._output, *self.home.glob("*.log"))
            said = "".join(log.read_text("utf-8", "replace") for log in logs)
            assert "Traceback" not in said and " ERROR " not in said, said


def wait_for(what: str, probe: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(OSError):
            if probe():
                return
        time.sleep(0.2)
    raise AssertionError(f"no {what} after {PATIENCE_S} s")


def check_version(app: App) -> None:
    version = runpy.run_path(str(ROOT / "tray_app" / "__init__.py"))["__version__"]
    assert app.run("--version").strip() == f"hermes-tray {version}"


def check_every_command_loads(app: App) -> None:
    for module in (ROOT / "tray_app" / "cli" / "commands").glob("[a-z]*.py"):
        command = module.stem.replace("_", "-")
        assert f"hermes-tray {command}" in app.run(command, "--help")


def check_connect_installs_the_bridge(app: App) -> None:
    # Where the bridge is enabled already, `connect` does not need the hermes program.
    (app.hermes / "config.yaml").write_text("plugins:\n  enabled: [hermes-tray]\n")
    assert json.loads(app.run("connect", "--json"))["profiles"][0]["bridge"] == "connected"
    for source in (ROOT / "hook_bridge").glob("*.*"):
        installed = app.hermes / "plugins" / "hermes-tray" / source.name
        assert installed.read_bytes() == source.read_bytes(), source.name


def check_ledger_and_rates(app: App) -> None:
    assert json.loads(app.run("status", "--json"))["today"]["calls"] == 0
    assert json.loads(app.run("report", "--json"))["rows"] == []
    assert "Ledger" in app.run("doctor")
    route = ("--provider", "anthropic", "--model", "claude-haiku-4-5")
    price = json.loads(app.run("price", *route, "--input", "1000", "--output", "1000", "--json"))
    assert price["cost_usd"] == 0.006  # $1 and $5 a million


def check_rates_update_from_a_file(app: App) -> None:
    catalogue = app.home / "catalogue.json"
    models = {"smoke": {"id": "smoke", "cost": {"input": 2, "output": 4}}}
    catalogue.write_text(json.dumps({"anthropic": {"models": models}}))
    app.run("rates", "update", "--from", str(catalogue))
    route = ("--provider", "anthropic", "--model", "smoke")
    price = json.loads(app.run("price", *route, "--input", "0", "--output", "1000", "--json"))
    assert price["cost_usd"] == 0.004


def check_collector_serves_the_api(app: App) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    app.run("config", "set", "api.enabled", "true")
    app.run("config", "set", "api.port", str(port))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path: str) -> bytes:
        headers = {"Authorization": f"Bearer {(app.home / 'api.token').read_text().strip()}"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", headers=headers)
        with direct.open(request, timeout=PATIENCE_S) as response:
            return bytes(response.read())

    with app.running(app.program, "collect"):
        wait_for("API", lambda: get("/health"))
        assert b"# TYPE " in get("/metrics")
    app.run("config", "set", "api.enabled", "false")


def check_tray_opens_every_page(app: App) -> None:
    endpoint, state = app.home / "tray.endpoint", app.home / "window.ini"
    window = (ROOT / "tray_app" / "ui" / "window" / "window.py").read_text("utf-8")
    pages = re.findall(r'"(\w+)": PageKind\(', window)
    assert "ledger" in pages
    for page in pages:
        endpoint.unlink(missing_ok=True)
        state.write_text(f"[window]\npage={page}\n")
        with app.running(app.tray_program):
            wait_for("tray", endpoint.exists)
            app.run(program=app.tray_program)  # A second launch opens the first one's window.
            time.sleep(1)
        wait_for("closed window", lambda: "geometry" in state.read_text())


def check_demo_runs(app: App) -> None:
    with app.running(app.program, "demo"):
        time.sleep(DEMO_S)


CHECKS = (
    check_version,
    check_every_command_loads,
    check_connect_installs_the_bridge,
    check_ledger_and_rates,
    check_rates_update_from_a_file,
    check_collector_serves_the_api,
    check_tray_opens_every_page,
    check_demo_runs,
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Smoke test of a frozen app.")
    parser.add_argument("program")
    parser.add_argument("--tray", help="the windowed program, where there is one")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        app = App(arguments.program, arguments.tray or arguments.program, Path(folder))
        for check in CHECKS:
            check(app)
            print("ok:", check.__name__.removeprefix("check_").replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
