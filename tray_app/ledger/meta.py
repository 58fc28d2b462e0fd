"""Single named values that the ledger keeps about itself."""

import sqlite3
from typing import Any

from tray_app.domain.zone import Zone, local_zone, zone_from_text


def meta_value(db: sqlite3.Connection, name: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def zone_of(db: sqlite3.Connection) -> Zone:
    """The zone of the stored days: that of the process that last took calls in."""
    stored = meta_value(db, "zone_offsets")
    return zone_from_text(stored) if stored else local_zone()
