"""Reads the ledger's calls with their prompts split into parts."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated

import msgspec

from tray_app.domain.days import DayRange
from tray_app.domain.price import UNPRICED, Quote
from tray_app.domain.tokens.attribution import IMAGE_BYTES, Attributor, Prompt
from tray_app.domain.tokens.categories import schema_part
from tray_app.domain.tokens.spending import SplitCall
from tray_app.hermes.config_file import optional_section
from tray_app.ledger.read import prices, prompts
from tray_app.service.workspace import Workspace

Sizes = dict[str, Annotated[int, msgspec.Meta(ge=0, le=10**10)]]


class _Stored(msgspec.Struct):
    parts: Sizes
    images: Sizes = {}
    toolset: str = ""
    system: str = ""


_decode_prompt = msgspec.json.Decoder(_Stored).decode


def mcp_servers(workspace: Workspace) -> list[str]:
    return [str(name) for home in workspace.homes for name in optional_section(home, "mcp_servers")]


def split_calls(
    db: sqlite3.Connection, days: DayRange, servers: Sequence[str], skipped_flags: int = 0
) -> Iterator[SplitCall]:
    """By session, and by time within each."""

    @cache
    def quote_at(key: int | None) -> Quote:
        return prices.quote(db, key) if key else Quote(UNPRICED)

    @cache
    def schemas(fingerprint: str) -> Counter[str]:
        sizes: Counter[str] = Counter()
        stored = prompts.toolset_sizes(db, fingerprint) or b"{}"
        for tool, size in msgspec.json.decode(stored, type=Sizes).items():
            sizes[schema_part(tool, servers)] += size
        return sizes

    def prompt_of(sizes: bytes) -> Prompt | None:
        try:
            stored = _decode_prompt(sizes)
            parts = {**schemas(stored.toolset), **stored.parts}
        except ValueError:
            return None  # Sizes are stored unread; absurd ones leave the call unattributed.
        for part, count in stored.images.items():
            parts[part] = parts.get(part, 0) + count * IMAGE_BYTES
        return Prompt(parts, stored.toolset, stored.system)

    attributor = Attributor()
    for entry, sizes, job in prompts.sized_entries(db, days, skipped_flags):
        prompt = prompt_of(sizes) if sizes else None
        split = attributor.split(entry, prompt)
        if entry.day >= days.first:
            yield SplitCall(entry, quote_at(entry.quote), prompt, split, job)
