"""Stands in for ssh: runs the command here, as if on the machine of another scratch folder.

The target names a folder inside the first argument. Its `link.json` gives that machine's
environment and clock, and can make the connection misbehave.
"""

import contextlib
import json
import sys
from pathlib import Path

from tray_app.cli.main import run
from tray_app.service.workspace import Workspace

SSH_FAILED = 255


def main(hosts, *arguments):
    *_options, target, command = arguments
    folder = Path(hosts, target)
    link = json.loads((folder / "link.json").read_text("utf-8"))
    if link.get("down"):
        print(f"ssh: connect to host {target} port 22: Connection refused", file=sys.stderr)
        return SSH_FAILED
    _program, words = command.split("hermes-tray ")
    workspace = Workspace(link["environment"], lambda: link["now"])
    with (folder / "sent").open("w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
        status = run(words.split(), workspace, None)
    sent = link.get("before", "").encode() + (folder / "sent").read_bytes()
    if link.get("cut"):
        sys.stdout.buffer.write(sent[:-40])
        return SSH_FAILED
    sys.stdout.buffer.write(link["instead"].encode() if "instead" in link else sent)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
