"""Running Hermes processes."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

import psutil

from tray_app.domain.writer import Writer

_PROGRAM = re.compile(r"(.*[\\/])?hermes(-agent|-acp)?(\.exe)?", re.IGNORECASE)
_MODULES = ("hermes_cli.main", "tui_gateway.entry", "gateway.run", "acp_adapter")
_COMMANDS = ("gateway", "serve", "dashboard", "desktop", "cron", "acp", "chat")


class HermesProcess(NamedTuple):
    pid: int
    command: str
    """From a fixed list: a command line can hold a prompt."""
    started_at: float
    named_home: Path | None


def running_processes() -> list[HermesProcess]:
    found = []
    for process in psutil.process_iter():
        try:
            words = process.cmdline()
            named_module = "-m" in words[:3] and any(word in _MODULES for word in words[:4])
            by_script = len(words) > 1 and "python" in words[0].lower()
            if not (named_module or (words and _PROGRAM.fullmatch(words[by_script]))):
                continue
            command = next((word for word in words[:6] if word in _COMMANDS), "chat")
            command = "tui" if "tui_gateway.entry" in words[:4] else command
            home = process.environ().get("HERMES_HOME")
            named_home = Path(home).resolve() if home else None
            found.append(HermesProcess(process.pid, command, process.create_time(), named_home))
        except (psutil.Error, OSError):
            continue  # It ended meanwhile, or belongs to another user.
    return found


def has_exited(writer: Writer) -> bool:
    """False also where that cannot be told, as for a process in a container."""
    if writer.pid is None or writer.machine != socket.gethostname():
        return False
    try:
        # A later process can have been given the same pid.
        return psutil.Process(writer.pid).create_time() > (writer.started_at or 0) + 2
    except psutil.NoSuchProcess:
        return True
    except (psutil.Error, OSError):
        return False
