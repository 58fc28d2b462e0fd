"""The installed app, from its first start through Connect to a real Hermes call.

usage, in the desktop rig: python3 -m tests.packaging.first_call HERMES_ENVIRONMENT SCREENSHOTS
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.rigs.hermes import RealHermes, wait_until
from tests.rigs.model_server import Step

DESKTOP = ("DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
SETTLE_S = 2


def desktop(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def window(title: str) -> str:
    return desktop("xdotool", "search", "--onlyvisible", "--name", f"^{title}$")


def screenshot(path: Path) -> None:
    time.sleep(SETTLE_S)
    desktop("rig-shot", path)


def connect(hermes: RealHermes, shots: Path) -> None:
    dialog = wait_until(lambda: window("Connect to Hermes"))
    screenshot(shots / "deb-first-start.png")

    def press_enter() -> bool:
        desktop("xdotool", "windowactivate", "--sync", dialog, "key", "Return")
        time.sleep(SETTLE_S)
        return not window("Connect to Hermes")

    # Enter is Connect, then nothing while Hermes works, and then Done.
    wait_until(press_enter, 120)
    assert "hermes-tray" in (hermes.home / "config.yaml").read_text("utf-8")


def main(environment: Path, shots: Path) -> None:
    answer = Step(text="A longer answer, so that it has a speed. " * 10)
    with tempfile.TemporaryDirectory() as folder, RealHermes(Path(folder), [answer]) as hermes:
        hermes.program = environment / "bin" / "hermes"
        hermes.environment["PATH"] = f"{hermes.program.parent}:/usr/bin:/bin"
        session = {name: os.environ[name] for name in DESKTOP}
        with hermes.start("/usr/bin/hermes-tray", environment=session) as tray:
            try:
                connect(hermes, shots)
                assert hermes.run("-z", "hello").returncode == 0
                desktop("rig-click")
                wait_until(lambda: window("Hermes Tray"))
                screenshot(shots / "deb-first-call.png")
                status = hermes.run("status", "--json", program="/usr/bin/hermes-tray")
            finally:
                tray.terminate()
        assert tray.returncode == 0
        shown, served = json.loads(status.stdout)["session"], hermes.served
        # Without the bridge, the call would have been imported from Hermes' database.
        assert (shown["calls"], shown["imported_calls"]) == (len(served), 0)
        assert shown["output_tokens"] == sum(request["usage"]["output"] for request in served) > 0
    print("ok: first start, Connect and a real Hermes call")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
