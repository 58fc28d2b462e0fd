"""Saves one scenario of a real Hermes: its plugin events, its totals and what the mock served."""

import contextlib
import json
import socket
import sqlite3
from pathlib import Path

TEXT_CHARS = 100
# Copies of the conversation, which make up nearly all of a payload.
BULK = {"conversation_history", "request_messages", "request", "original_request", "system_prompt"}
MESSAGE_COLUMNS = "id, session_id, role, timestamp"
TABLES = {"sessions": "*", "session_model_usage": "*", "messages": MESSAGE_COLUMNS}


def install_recorder(hermes):
    source = Path(__file__).with_name("recorder_plugin.py").read_text("utf-8")
    hermes.put(".hermes/plugins/recorder/__init__.py", source)
    hermes.put(".hermes/plugins/recorder/plugin.yaml", "name: recorder\nkind: standalone\n")
    plugins = json.loads((hermes.home / "config.yaml").read_bytes()).get("plugins", {})
    hermes.configure(plugins=plugins | {"enabled": ["recorder"]})


def save(hermes, path):
    lines = (hermes.home / "events.jsonl").read_bytes().splitlines()
    recording = {
        "served": [
            {name: request[name] for name in ("model", "status", "tool_count", "usage")}
            for request in hermes.served
        ],
        "events": [without_bulk(json.loads(line)) for line in lines],
        **state_rows(hermes.home),
    }
    write(recording, path, hermes.folder)


def write(recording, path, folder):
    """One row to a line, so that the diff of a new recording can be read."""

    def line(row):
        text = json.dumps(row).replace(str(folder), "/home/user")
        text = text.replace(f'"{socket.gethostname()}"', '"computer"')
        return json.dumps(shortened(json.loads(text)), separators=(",", ":"))

    parts = [
        f'"{name}":[\n' + ",\n".join(map(line, rows)) + "\n]" for name, rows in recording.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("{" + ",\n".join(parts) + "}\n", encoding="utf-8")


def without_bulk(event):
    if payload := event.get("payload"):
        event["payload"] = {k: v for k, v in payload.items() if k not in BULK}
    if request := event.get("request"):
        messages = [{"role": message["role"], "content": "…"} for message in request["messages"]]
        names = [tool["function"]["name"] for tool in request.get("tools") or ()]
        tools = [{"type": "function", "function": {"name": name}} for name in names]
        event["request"] = request | {"messages": messages, "tools": tools}
    return event


def shortened(value):
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    if isinstance(value, list):
        return [shortened(item) for item in value]
    # Ids, which have no spaces, and JSON would not be of use in part.
    is_prose = isinstance(value, str) and " " in value and not value.startswith("{")
    return value[:TEXT_CHARS] if is_prose else value


def state_rows(home):
    with contextlib.closing(sqlite3.connect(home / "state.db")) as db:
        db.row_factory = sqlite3.Row
        return {
            table: [dict(row) for row in db.execute(f"SELECT {columns} FROM {table}")]
            for table, columns in TABLES.items()
        }


def restore_state(recording, home):
    with contextlib.closing(sqlite3.connect(home / "state.db")) as db, db:
        for table in filter(recording.get, TABLES):
            columns = list(recording[table][0])
            db.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            values = ", ".join(f":{column}" for column in columns)
            db.executemany(f"INSERT INTO {table} VALUES ({values})", recording[table])
