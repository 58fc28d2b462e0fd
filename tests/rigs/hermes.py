"""Runs a real Hermes against the mock model server, in a throw-away home."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path

from tests.rigs.model_server import MockModelServer, Step

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 120
# From 0.22 a short run starts its title as it exits, and may or may not hear the answer.
NO_TITLES = {"auxiliary": {"title_generation": {"enabled": False}}}
FURTHER, FURTHER_VARIABLE = "further", "HERMES_TRAY_TEST_HERMES"


def releases(*pinned):
    """Those releases, and the further Hermes if the environment names one."""
    return [*pinned, FURTHER] if os.environ.get(FURTHER_VARIABLE) else list(pinned)


def hermes_program(version="0.19.0"):
    if version == FURTHER:
        return Path(os.environ[FURTHER_VARIABLE]).resolve(strict=True)
    return ROOT / ".tools" / f"hermes-{version}" / "bin" / "hermes"


@functools.cache
def source_of(version):
    script = "import importlib.util; print(importlib.util.find_spec('hermes_cli').origin)"
    python = hermes_program(version).with_name("python")
    return Path(subprocess.check_output([python, "-I", "-c", script], text=True)).parents[1]


@functools.cache
def mentions(version, package, text):
    """Tells whether a release has a feature, which its version number would not for a branch."""
    files = (source_of(version) / package).rglob("*.py")
    return any(text.encode() in file.read_bytes() for file in files)


def times_streams(version):
    return mentions(version, "agent", "first_chunk_at=")


def tool_call(tool, /, match="", **arguments):
    return Step(tool_calls=[{"name": tool, "arguments": arguments}], match=match)


def question(version, text):
    if mentions(version, "tools", "def clarify_tool(questions"):
        return tool_call("clarify", questions=[{"question": text}])
    return tool_call("clarify", question=text)


def mcp_server(padding_tools=0):
    script = str(ROOT / "tests" / "rigs" / "mcp_server.py")
    return {"command": sys.executable, "args": [script, str(padding_tools)]}


class RealHermes:
    """A context manager. `served` is the ground truth; `tray` runs our command in the same home."""

    def __init__(self, folder, steps=(), *, version="0.19.0", config=None, anthropic=False):
        self.folder, self.home, self.program = folder, folder / ".hermes", hermes_program(version)
        for name in ("project", "user"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self.server = MockModelServer(list(steps), folder / "truth.jsonl", bodies=folder / "bodies")
        address = f"http://127.0.0.1:{self.server.server_port}"
        model = {"provider": "custom", "default": "mock-model", "base_url": f"{address}/v1"}
        model |= {"api_key": "mock-key", "context_length": 200_000}
        if anthropic:
            model |= {"default": "claude-sonnet-4-5", "api_mode": "anthropic_messages"}
            model["base_url"] = f"{address}/anthropic"
        settings = {
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "updates": {"check": False},
            "model_catalog": {"enabled": False},
            **(config or {}),
        }
        settings["model"] = model | settings.get("model", {})
        self.base_url = model["base_url"]
        self.put(".hermes/config.yaml", json.dumps(settings, indent=1))
        self.environment = {
            "PATH": f"{self.program.parent}:{os.environ['PATH']}",
            "LANG": "C.UTF-8",
            # Under pytest, Hermes refuses a state.db in ~/.hermes: it could be somebody's real one.
            "HOME": str(folder / "user"),
            "HERMES_HOME": str(self.home),
            "HERMES_TRAY_HOME": str(folder / "tray"),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            # Whatever else Hermes asks of the internet goes to the mock, which refuses it.
            "HTTP_PROXY": address,
            "HTTPS_PROXY": address,
            "NO_PROXY": "127.0.0.1,localhost",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def put(self, relative, text):
        (self.folder / relative).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / relative).write_text(text, encoding="utf-8")

    def configure(self, **sections):
        """Replaces sections of the configuration; only before Connect, which writes YAML."""
        settings = json.loads((self.home / "config.yaml").read_bytes()) | sections
        self.put(".hermes/config.yaml", json.dumps(settings, indent=1))

    def start(self, *command, environment=None, **streams):
        streams = {"stdin": subprocess.DEVNULL, **streams}
        env = self.environment | (environment or {})
        return subprocess.Popen(command, env=env, cwd=self.folder / "project", text=True, **streams)

    def run(self, *words, program=None, environment=None):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with self.start(
            program or self.program, *words, environment=environment, **pipes
        ) as process:
            try:
                out, err = process.communicate(timeout=TIMEOUT_S)
            finally:
                process.kill()
        return subprocess.CompletedProcess(words, process.returncode, out, err)

    def tray(self, *words):
        done = self.run("-m", "tray_app", *words, program=sys.executable)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in words else done.stdout + done.stderr

    @property
    def served(self):
        lines = (self.folder / "truth.jsonl").read_text("utf-8").splitlines()
        return sorted(map(json.loads, lines), key=lambda request: request["n"])

    @property
    def bodies(self):
        return [json.loads(p.read_bytes()) for p in sorted((self.folder / "bodies").iterdir())]

    def cron(self):
        self.run("cron", "create", "every 1h", "hello from cron", "--name", "demo")
        job = json.loads((self.home / "cron" / "jobs.json").read_text("utf-8"))["jobs"][0]
        self.run("cron", "run", job["id"])
        self.run("cron", "tick")

    @contextlib.contextmanager
    def session(self, source=None, **options):
        """A session of the JSON-RPC backend that the TUI and the desktop app talk to."""
        python = self.program.with_name("python")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with self.start(python, "-m", "tui_gateway.entry", **pipes) as process:
            watchdog = threading.Timer(TIMEOUT_S, process.kill)
            watchdog.start()
            try:
                session = BackendSession(process, source, **options)
                yield session
                session.ask("session.close")
            finally:
                watchdog.cancel()

    def backend(self, source=None, prompts=("hello", "hello again")):
        with self.session(source) as session:
            for text in prompts:
                session.say(text)

    def gateway(self, stream=False):
        """One message through the gateway's HTTP platform, and the body of its answer."""
        port, key = free_port(), os.urandom(16).hex()
        api = {"API_SERVER_ENABLED": "true", "API_SERVER_KEY": key, "API_SERVER_PORT": str(port)}
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/v1/chat/completions",
            json.dumps(
                {"messages": [{"role": "user", "content": "hello"}], "stream": stream}
            ).encode(),
            {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
        )
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with self.start(self.program, "gateway", "run", environment=api, **quiet) as process:
            try:
                wait_until(lambda: is_listening(port), TIMEOUT_S)
                with urllib.request.urlopen(request, timeout=TIMEOUT_S) as answer:
                    return answer.read().decode()
            finally:
                process.terminate()


class BackendSession:
    def __init__(self, process, source, **options):
        self._process, self._handle = process, {}
        created = self.ask("session.create", **({"source": source} if source else {}), **options)
        self._handle = {"session_id": created["result"]["session_id"]}

    def ask(self, method, until=None, **params):
        """Waits for the answer, or for the event named by `until`."""
        self._request(method, **params)
        awaited = f'"{until or method}"'
        return json.loads(next(line for line in self._process.stdout if awaited in line))

    def say(self, text, **params):
        self.ask("prompt.submit", "message.complete", text=text, **params)
        time.sleep(3)  # Titles and reviews run in the background.

    def say_and_answer(self, text, answer, think=lambda: None):
        """Plays one turn, in which the user allows each command and answers each question."""
        self._request("prompt.submit", text=text)
        for frame in map(json.loads, self._process.stdout):
            params = frame.get("params", {})
            kind = params.get("type") or frame.get("method")
            if kind == "message.complete":
                return
            if kind in ("approval.request", "clarify.request", "approval", "clarify"):
                think()
            if kind == "approval.request":
                self._request("approval.respond", choice="once")
            elif kind == "clarify.request":
                asked = params["payload"]["request_id"]
                self._request("clarify.respond", request_id=asked, answer=answer)
            elif kind == "approval":
                self._send(id=frame["id"], result={"choice": "once"})
            elif kind == "clarify":
                self._send(id=frame["id"], result={"answers": {"q0": answer}})

    def _request(self, method, **params):
        self._send(
            id=method,
            method=method,
            params=({} if method == "session.create" else self._handle) | params,
        )

    def _send(self, **frame):
        print(json.dumps({"jsonrpc": "2.0", **frame}), file=self._process.stdin, flush=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, patience_s=30):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result
