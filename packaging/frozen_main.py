"""Where the frozen app starts."""

import os
import sys


def restore_environment() -> None:
    """Hermes and the file manager inherit it, and must not load this app's Python or Qt."""
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
    # Qt finds its plugins without these, through the qt.conf that PyInstaller embeds.
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    # A `hermes-tray` that descends from this one has to set itself up afresh.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"


def main() -> int:
    restore_environment()
    # A windowed program on Windows has no standard streams.
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    if sys.platform == "win32" and sys.argv[1:2] == ["--installer-step"]:
        import windows_steps

        return windows_steps.run(sys.argv[2])

    from tray_app.__main__ import main as run_app

    return run_app()


if __name__ == "__main__":
    sys.exit(main())
