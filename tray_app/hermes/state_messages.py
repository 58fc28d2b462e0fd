"""The sizes of the messages in state.db. SQLite measures them, and no text is fetched."""

from collections.abc import Sequence

from tray_app.domain.tokens.imported import Message, Transcript
from tray_app.hermes.live_database import Query
from tray_app.hermes.state_tables import StateTables

LONGEST_TOOL_NAME = 128


def transcripts(tables: StateTables, session_ids: Sequence[str]) -> dict[str, Transcript]:
    """Of those that still have messages."""
    if not tables.names("messages"):
        return {}
    sqls = (_system_sql(tables), _messages_sql(tables))
    groups = [[Query(sql, (session_id,)) for sql in sqls] for session_id in session_ids]
    return {
        session_id: Transcript(system_bytes=system[0][0], messages=[Message(*row) for row in rows])
        for session_id, (system, rows) in zip(
            session_ids, tables.rows_of_groups(groups), strict=True
        )
        if system and rows
    }


def _system_sql(tables: StateTables) -> str:
    size = f"octet_length({tables.column('sessions', 'system_prompt')})"
    if "system_prompt_hash" in tables.names("sessions"):
        size += (
            ", (SELECT octet_length(prompt) FROM system_prompts WHERE hash = system_prompt_hash)"
        )
    return f"SELECT coalesce({size}, 0) FROM sessions WHERE id = ?"


def _messages_sql(tables: StateTables) -> str:
    def size(name: str) -> str:
        return f"coalesce(octet_length({tables.column('messages', name)}), 0)"

    def typed(kind: str, name: str) -> str:
        return tables.typed("messages", "messages", kind, [name])

    return (
        f"SELECT {typed('REAL', 'timestamp')}, {typed('TEXT', 'role')},"
        f" substr({typed('TEXT', 'tool_name')}, 1, {LONGEST_TOOL_NAME}),"
        f" {size('content')}, {size('tool_calls')}, {typed('INTEGER', 'compacted')}"
        " FROM messages WHERE session_id = ? ORDER BY rowid"
    )
