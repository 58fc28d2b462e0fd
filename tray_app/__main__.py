"""The `hermes-tray` command."""

import gc
import os
import sys

from tray_app.cli.main import run
from tray_app.service.workspace import Workspace


def start_tray(workspace: Workspace, is_demo: bool) -> int:
    from tray_app.ui.launch import launch

    return launch(workspace, is_demo)


def tune_interpreter() -> None:
    # An import makes many short-lived tuples, and searching them for cycles finds none.
    gc.set_threshold(100_000)
    # numpy would start a thread for each core, which doubles its import time and helps nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> int:
    tune_interpreter()
    status = run(sys.argv[1:], Workspace(os.environ), start_tray)
    gc.freeze()  # Spares the interpreter a search for cycles as it exits.
    return status


if __name__ == "__main__":
    sys.exit(main())
