"""The rate table: one line for each model, `catalogue<TAB>model<TAB>JSON`.

It is searched as bytes and never parsed whole, which keeps a look-up in microseconds and the
tray's memory small. The catalogue `@table` holds the table's date, and `@host` the API hosts.
"""

import json
import re
from pathlib import Path
from typing import Any

from tray_app.domain.resources import bundled
from tray_app.pricing.tariff import Tariff

_WRITES_NO_TEXT = re.compile("embed|rerank|moderation|transcribe|whisper|tts|image|audio|realtime")


class RateTable:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = b"\n" + path.read_bytes()
        about = self._value("@table", "about") or {}
        self.as_of: str = about.get("as_of", "")
        self.genai_prices: str = about.get("genai_prices", "")

    @classmethod
    def newest(cls, updated: Path) -> "RateTable":
        """The table that `rates update` wrote, unless this release bundles a later one."""
        paths = [path for path in (updated, bundled("rates", "table.tsv")) if path.exists()]
        return max(map(cls, paths), key=lambda table: table.as_of)

    def tariff(self, catalogue: str, model: str) -> Tariff | None:
        value = self._value(catalogue, model)
        if isinstance(value, str):
            value = self._value(catalogue, value)
        if value is None:
            return None
        source, periods = value
        return Tariff.from_plain(source, self.as_of, periods)

    def catalogues_with(self, model: str) -> list[str]:
        needle = re.escape(b"\t%s\t" % model.encode())
        found = [match.start() for match in re.finditer(needle, self._lines)]
        names = [self._lines[self._lines.rfind(b"\n", 0, at) + 1 : at].decode() for at in found]
        return [name for name in names if not name.startswith("@")]

    def models_of(self, catalogue: str) -> list[str]:
        """Those that write text, each under one of its names."""
        pattern = re.escape(b"\n%s\t" % catalogue.encode()) + rb"([^\t]+)\t\["
        names = [name.decode() for name in re.findall(pattern, self._lines)]
        return [name for name in names if not _WRITES_NO_TEXT.search(name)]

    def has_catalogue(self, catalogue: str) -> bool:
        return catalogue[:1].isalnum() and b"\n%s\t" % catalogue.encode() in self._lines

    def catalogue_at(self, host: str) -> str:
        return str(self._value("@host", host) or "")

    def rows(self) -> dict[tuple[str, str], Any]:
        cells = (line.split("\t") for line in self._lines.decode().splitlines() if line)
        return {(catalogue, key): json.loads(value) for catalogue, key, value in cells}

    def _value(self, catalogue: str, key: str) -> Any:
        head = f"\n{catalogue}\t{key}\t".encode()
        start = self._lines.find(head)
        if start < 0 or not key.isprintable():
            return None
        return json.loads(self._lines[start + len(head) : self._lines.index(b"\n", start + 1)])
