"""What both of the interface's processes ask of Qt and of the desktop."""

import ctypes
import linecache
import os
import sys

from PySide6.QtCore import QMessageLogContext, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tray_app.domain.resources import bundled
from tray_app.system.qt_libraries import missing_libraries_text

if sys.platform == "darwin":
    import AppKit

_ANY_PROCESS = -1


def new_application() -> QApplication:
    """On macOS it has no Dock icon, also from source, where no Info.plist says so."""
    if sys.platform == "darwin":
        os.environ["QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM"] = "1"
    usual_handler = qInstallMessageHandler(_report_start)
    app = QApplication(["hermes-tray"])
    qInstallMessageHandler(usual_handler)
    app.setDesktopFileName("hermes-tray")
    app.setQuitOnLastWindowClosed(False)
    if sys.platform == "darwin":
        policy = AppKit.NSApplicationActivationPolicyAccessory
        AppKit.NSApplication.sharedApplication().setActivationPolicy_(policy)
    return app


def _report_start(kind: QtMsgType, _context: QMessageLogContext, text: str) -> None:
    """Qt aborts when its display plugin does not load, and raises nothing that could be caught."""
    if kind == QtMsgType.QtFatalMsg and (missing := missing_libraries_text()):
        print(f"hermes-tray: {missing}", file=sys.stderr, flush=True)
        os._exit(1)
    print(text, file=sys.stderr, flush=True)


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
