"""The product in a scratch folder, on a clock that the test sets."""

import contextlib
import io
import json
from typing import NamedTuple

from tests.rigs.sources import NOON, Journal, StateDb
from tray_app.cli.main import run
from tray_app.service.workspace import Workspace


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Tray:
    def __init__(self, folder):
        self.folder, self.home, self.data = folder, folder / "hermes", folder / "tray"
        self.home.mkdir(parents=True, exist_ok=True)
        self.now = NOON + 3600
        self.environment = {"HERMES_HOME": str(self.home), "HERMES_TRAY_HOME": str(self.data)}
        self.environment["LANG"] = "C"
        self._open = []

    def close(self):
        for thing in self._open:
            thing.close()

    def workspace(self):
        self._open.append(Workspace(self.environment, lambda: self.now))
        return self._open[-1]

    def journal(self, profile="", **named):
        return Journal(self.home / "profiles" / profile if profile else self.home, **named)

    def state(self, profile="", **named):
        state = StateDb(self.home / "profiles" / profile if profile else self.home, **named)
        self._open.append(state.db)
        return state

    def run(self, *words):
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = run([str(word) for word in words], self.workspace(), None)
        for stream in (out, err):
            stream.seek(0)
        return Outcome(status, out.read(), err.read())

    def __call__(self, *words):
        status, out, err = self.run(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    def total(self, *words):
        return self("report", *(words or ("--range", "all")))["total"]

    def by(self, key, field="cost_usd"):
        return {r["key"]: r[field] for r in self("report", "--range", "all", "--by", key)["rows"]}

    def price_house(self, model="house", times=1):
        rates = {"--input": 2, "--cache-read": 0.2, "--cache-write": 2.5, "--output": 10}
        words = [word for flag, rate in rates.items() for word in (flag, rate * times)]
        self("rates", "set", "--model", model, *words)


def tokens(row):
    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    return sum(row[name] for name in names)
