"""Stored suggestions. A refresh writes the findings and the user the status, never the other's."""

import json
import sqlite3
from collections.abc import Sequence

from tray_app.domain.suggestions.suggestion import DISMISSED, DONE, OPEN, PerSession, Suggestion
from tray_app.ledger.write.transaction import Transaction

DETECTOR, AI = "detector", "ai"
_HAS_DOUBLED = """
    status = 'dismissed' AND decided_at < :found_at AND CASE WHEN decided_nano > 0
        THEN saving_nano >= 2 * decided_nano ELSE saving_tokens >= 2 * max(1, decided_tokens) END
"""


def stored(db: sqlite3.Connection) -> list[Suggestion]:
    """Those that still hold, and those that the user has acted on."""
    rows = db.execute(
        "SELECT fingerprint, facts, saving_tokens, saving_nano, week, status, decided_at"
        f" FROM suggestions WHERE found_by != '' OR status = '{DONE}'"
    )
    return [
        Suggestion(
            row[0], json.loads(row[1]), row[2], row[3], PerSession(*json.loads(row[4])), *row[5:]
        )
        for row in rows
    ]


def save_findings(
    transaction: Transaction, found: Sequence[Suggestion], found_by: str, found_at: float
) -> None:
    """A detector's version of a finding replaces an AI's, and a done one keeps its prediction."""
    db = transaction.db
    db.execute("UPDATE suggestions SET found_by = '' WHERE found_by = ?", (found_by,))
    for one in found:
        db.execute(
            "INSERT INTO suggestions "
            "(fingerprint, facts, saving_tokens, saving_nano, week, found_by)"
            " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET facts = excluded.facts,"
            " saving_tokens = excluded.saving_tokens, saving_nano = excluded.saving_nano,"
            " week = excluded.week, found_by = excluded.found_by"
            f" WHERE status != '{DONE}' AND found_by != '{DETECTOR}'",
            (one.fingerprint, json.dumps(one.facts), *one[2:4], json.dumps(one.week), found_by),
        )
    db.execute(
        f"UPDATE suggestions SET status = '{OPEN}' WHERE {_HAS_DOUBLED}", {"found_at": found_at}
    )


def decide(transaction: Transaction, fingerprint: str, status: str, now: float) -> None:
    assert status in (OPEN, DONE, DISMISSED)
    transaction.db.execute(
        "UPDATE suggestions SET status = ?1, decided_at = ?2, decided_tokens = saving_tokens,"
        " decided_nano = saving_nano WHERE fingerprint = ?3 AND status != ?1",
        (status, now, fingerprint),
    )
