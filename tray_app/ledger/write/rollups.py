"""Gathers a transaction's changes to entries, and applies them to all that is derived from them."""

import sqlite3

from tray_app.domain.entry import Flag
from tray_app.ledger.facets import FACETS, HOME, PURPOSE, ROUTE, SESSION
from tray_app.ledger.rows import (
    MEASURES,
    SUMMED_MEASURES,
)

_KEYS = ", ".join(facet.column for facet in FACETS)
_ADD_TO_DELTA = f"""
    INSERT INTO delta SELECT {_KEYS}, flags & {Flag.IN_TOTALS}, day, :sign,
        {", ".join(f":sign * coalesce({{sum}}({measure}), 0)" for measure in MEASURES)}
    FROM entries e CROSS JOIN sessions s ON s.id = e.session WHERE {{condition}} {{group}}
"""
_GROUPED = {"sum": "sum", "group": "GROUP BY +session, +day, route, purpose, flags"}
_SINGLY = {"sum": "", "group": ""}
_ROLL_UP = f"""
    INSERT INTO rollups SELECT {{id}}, {{column}}, flags, day, {", ".join(MEASURES)}
    FROM {{changes}} WHERE true
    ON CONFLICT DO UPDATE SET {", ".join(f"{m} = {m} + excluded.{m}" for m in MEASURES)}
"""
# Facets with few keys are rolled up from one sum of the changes, which is far shorter.
_FEW_KEYS = (ROUTE, HOME, PURPOSE)
_COARSE_KEYS = ", ".join([*(facet.column for facet in _FEW_KEYS), "flags", "day"])
_COARSEN = f"""
    INSERT INTO coarse SELECT {_COARSE_KEYS}, {SUMMED_MEASURES}
    FROM delta GROUP BY day, {_COARSE_KEYS}
"""
_DROP_EMPTY = f"""
    DELETE FROM rollups WHERE facet = {{id}} AND NOT ({" OR ".join(MEASURES)})
    AND (key, flags, day) IN (SELECT {{column}}, flags, day FROM delta WHERE sign < 0)
"""
_MEASURES = ", ".join(MEASURES)


class PendingRollups:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.is_empty = True
        self._has_removals = False

    def count(
        self, sign: int, condition: str, *, singly: bool = False, **parameters: object
    ) -> None:
        """Add the entries that meet a condition, or take them away. `singly` spares a sort."""
        db = self._db
        if self.is_empty:
            db.execute(
                f"CREATE TEMP TABLE IF NOT EXISTS delta ({_KEYS}, flags, day, sign, {_MEASURES})"
            )
            db.execute(f"CREATE TEMP TABLE IF NOT EXISTS coarse ({_COARSE_KEYS}, {_MEASURES})")
        self.is_empty = False
        query = _ADD_TO_DELTA.format(condition=condition, **(_SINGLY if singly else _GROUPED))
        counted = db.execute(query, {"sign": sign, **parameters}).rowcount
        self._has_removals |= sign < 0 and counted > 0

    def apply(self, revision: int) -> None:
        db = self._db
        db.execute(_COARSEN)
        for facet in FACETS:
            changes = "coarse" if facet in _FEW_KEYS else "delta"
            db.execute(_ROLL_UP.format(**facet._asdict(), changes=changes))
            if self._has_removals:
                db.execute(_DROP_EMPTY.format(**facet._asdict()))
        db.execute(
            f"INSERT OR IGNORE INTO session_routes SELECT route, purpose, {SESSION.column}"
            " FROM delta WHERE sign > 0"
        )
        db.execute("DELETE FROM day_summaries WHERE day IN (SELECT day FROM delta)")
        db.execute(
            "UPDATE sessions SET revision = ?1 WHERE id IN (SELECT head FROM delta)"
            " AND revision != ?1",
            (revision,),
        )
        db.execute("DELETE FROM delta")
        db.execute("DELETE FROM coarse")
        self.is_empty, self._has_removals = True, False
