"""The titles in one home's state.db. They are content, and so live in memory only."""

import json
import math
import re
import unicodedata
from collections.abc import Collection, Sequence
from contextlib import closing

from tray_app.hermes.homes import Home
from tray_app.hermes.live_database import LiveDatabase, Query, Rows, UnreadableState

KEPT_S = 5
"""A working Hermes commits all the time, and seldom to change a title."""
LONGEST_TITLE = 200
MOST_LOOKUPS = 2000
_TITLE = f"substr(CAST(title AS BLOB), 1, {4 * LONGEST_TITLE})"
# Control characters, and those that turn the direction of the text after them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def folded(text: str) -> str:
    """For comparing without letter case, in any script. Turkish İ and ı both become i."""
    if text.isascii():
        return text.lower()
    plain = unicodedata.normalize("NFKC", text).casefold()
    return plain.replace("i\u0307", "i").replace("\u0131", "i")


class HomeTitles:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._signature = ""
        self._checked_at = -math.inf
        self._titles: dict[str, str] = {}
        """By session id. Empty for a session that has none."""
        self._outdated: dict[str, str] = {}
        self._folded: dict[str, str] | None = None

    def of(self, session_ids: Collection[str], now: float) -> dict[str, str]:
        self._expire(now)
        if unread := [name for name in session_ids if name not in self._titles]:
            found = self._every_title() if len(unread) > MOST_LOOKUPS else self._look_up(unread)
            titles = self._outdated if found is None else found
            self._titles |= {name: titles.get(name, "") for name in unread}
        return {name: self._titles[name] for name in session_ids}

    def containing(self, text: str, now: float) -> list[str]:
        """The ids of the sessions whose title holds the text."""
        self._expire(now)
        if self._folded is None:
            titles = self._every_title() or {}
            self._folded = {name: folded(title) for name, title in titles.items()}
        wanted = folded(text)
        return [name for name, title in self._folded.items() if wanted in title]

    def _look_up(self, session_ids: Sequence[str]) -> dict[str, str] | None:
        sql = (
            f"SELECT id, {_TITLE} FROM sessions"
            " WHERE id IN (SELECT value FROM json_each(?)) AND title != ''"
        )
        if not (found := self._read([Query(sql, (json.dumps(session_ids),))])):
            return None
        (rows,) = found
        return {name: _one_line(title) for name, title in rows}

    def _every_title(self) -> dict[str, str] | None:
        # Each of these reads one small index. The rows themselves hold whole system prompts.
        ids = Query("SELECT rowid, id FROM sessions ORDER BY id")
        titles = Query(f"SELECT rowid, {_TITLE} FROM sessions WHERE title > ''")
        if not (found := self._read([ids, titles])):
            return None
        id_rows, title_rows = found
        id_at = dict(id_rows)
        return {id_at[row]: _one_line(title) for row, title in title_rows}

    def _expire(self, now: float) -> None:
        if 0 <= now - self._checked_at < KEPT_S:
            return
        if (signature := self._home.state_signature()) != self._signature:
            self._signature, self._checked_at = signature, now
            self._outdated = self._titles if signature else {}
            self._titles, self._folded = {}, None

    def _read(self, queries: Sequence[Query]) -> list[Rows] | None:
        """None if it cannot be read, which ingestion reports to Health."""
        if not self._signature:
            return None
        try:
            with closing(LiveDatabase(self._home.state_db)) as database:
                return database.rows_of_groups([queries])[0]
        except UnreadableState:
            self._signature = "unread"
            return None


def _one_line(title: bytes) -> str:
    text = title.decode(errors="replace")
    if not text.isprintable():
        text = " ".join(_UNPRINTABLE.sub(" ", text).split())
    return text.strip()[:LONGEST_TITLE]
