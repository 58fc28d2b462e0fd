"""What both of the interface's processes ask of Qt and of the desktop."""

import ctypes
import linecache
import os
import sys

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tray_app.domain.resources import bundled

if sys.platform == "darwin":
    import AppKit

_ANY_PROCESS = -1


def new_application() -> QApplication:
    """On macOS it has no Dock icon, also from source, where no Info.plist says so."""
    if sys.platform == "darwin":
        os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
    app = QApplication(["hermes-tray"])
    app.setDesktopFileName("hermes-tray")
    app.setQuitOnLastWindowClosed(False)
    if sys.platform == "darwin":
        policy = AppKit.NSApplicationActivationPolicyAccessory
        AppKit.NSApplication.sharedApplication().setActivationPolicy_(policy)
    return app


def set_window_icon(app: QApplication) -> None:
    app.setWindowIcon(QIcon(str(bundled("assets", "icon.svg"))))


def forget_sources() -> None:
    """PySide reads the source of every module imported after it, and Python keeps the text."""
    linecache.clearcache()


def offer_focus() -> None:
    """Windows lets a process come forward only if the one that the user clicked allows it."""
    if sys.platform == "win32":
        # Not by its id: in a virtual environment, the process that we start is only a launcher.
        ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)


def take_focus() -> None:
    """macOS shows a window in front only if its process is the active one."""
    if sys.platform == "darwin":
        AppKit.NSApplication.sharedApplication().activateIgnoringOtherApps_(True)
