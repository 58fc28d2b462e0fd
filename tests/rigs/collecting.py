"""`hermes-tray collect` as a process of its own, and a client of its API."""

import http.client
import json
import os
import subprocess
import sys
from contextlib import contextmanager

from tests.rigs.hermes import free_port, is_listening, wait_until

OURS = [sys.executable, "-m", "tray_app"]


@contextmanager
def running(command, environment=None, **streams):
    with subprocess.Popen(command, env={**os.environ, **(environment or {})}, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


class Api:
    def __init__(self, tray):
        self.tray, self.port = tray, free_port()
        tray("config", "set", "api.port", self.port)
        tray("config", "set", "api.enabled", "true")

    def connect(self, method, path, body=None, **headers):
        token = (self.tray.data / "api.token").read_text().strip()
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request(method, path, body, {"Authorization": f"Bearer {token}", **headers})
        return connection.getresponse()

    def __call__(self, method, path, body=None, **headers):
        with self.connect(method, path, body, **headers) as response:
            return response.status, json.loads(response.read())


@contextmanager
def collecting(tray):
    api = Api(tray)
    tray("config", "set", "collector.poll_ms", 200)
    with running([*OURS, "collect"], tray.environment):
        wait_until(lambda: is_listening(api.port))
        yield api
