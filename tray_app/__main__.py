"""The `hermes-tray` command."""

import gc
import os
import sys

from tray_app.cli.main import Interface, run
from tray_app.service.workspace import Workspace


def start_interface(workspace: Workspace, interface: Interface) -> int:
    """No other command loads Qt, and the tray does not load the window's pages or numpy."""
    if interface == "window":
        from tray_app.ui.window.child import serve_window

        return serve_window(workspace)
    from tray_app.ui.launch import launch

    return launch(workspace, is_demo=interface == "demo")


def tune_interpreter() -> None:
    # An import makes many short-lived tuples, and searching them for cycles finds none.
    gc.set_threshold(100_000)
    # numpy would start a thread for each core, which doubles its import time and helps nothing.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> int:
    tune_interpreter()
    status = run(sys.argv[1:], Workspace(os.environ), start_interface)
    gc.freeze()  # Spares the interpreter a search for cycles as it exits.
    return status


if __name__ == "__main__":
    sys.exit(main())
