"""Starts the tray, or raises the one that runs."""

import signal
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QLockFile, QSocketNotifier
from PySide6.QtWidgets import QApplication

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.service.features.meter.reading import first_reading
from tray_app.service.workspace import Workspace
from tray_app.system.log import start_log
from tray_app.system.loopback import ask
from tray_app.ui.application import new_application, offer_focus, set_window_icon
from tray_app.ui.meter.tray_icon import TrayIcon

if sys.platform == "darwin":
    from tray_app.ui.meter.menu_bar_item import MenuBarItem

RAISE_PATIENCE_S = 10


def launch(workspace: Workspace, is_demo: bool) -> int:
    if is_demo:
        from tray_app.service.demo.run import running_demo

        with running_demo(workspace) as sample:
            return _run(sample)
    workspace.paths.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = QLockFile(str(workspace.paths.tray_lock))
    lock.setStaleLockTime(0)
    deadline = time.monotonic() + RAISE_PATIENCE_S
    # Where no lock file can be made, the tray still starts, and says what is wrong.
    while not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        offer_focus()
        if ask(workspace.paths.tray_endpoint, "raise", 1) is not None:
            return 0
        if time.monotonic() > deadline:
            raise TrayError(_("Hermes Tray is already running, and does not answer."))
        time.sleep(0.1)
    try:
        return _run(workspace)
    finally:
        lock.unlock()


def _run(workspace: Workspace) -> int:
    app = new_application()
    icon = _icon_class(app)(first_reading(workspace))
    app.processEvents()
    # The icon is up before the collector and the popup are imported.
    from tray_app.ui.shell import Shell

    start_log(workspace.paths.log)
    set_window_icon(app)
    with _exiting_on_signals(app):
        shell = Shell(app, workspace, icon)
        try:
            shell.start()
            return app.exec()
        finally:
            shell.stop()


def _icon_class(app: QApplication) -> type[TrayIcon]:
    if sys.platform == "darwin" and app.platformName() == "cocoa":
        return MenuBarItem
    return TrayIcon


@contextmanager
def _exiting_on_signals(app: QApplication) -> Iterator[None]:
    """Python handles a signal only when it next runs, so Qt hears of it through a socket."""
    receiver, sender = socket.socketpair()
    with receiver, sender:
        sender.setblocking(False)
        signal.set_wakeup_fd(sender.fileno())
        notifier = QSocketNotifier(receiver.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda _socket: app.exit())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda _number, _frame: None)
        try:
            yield
        finally:
            notifier.setEnabled(False)
            signal.set_wakeup_fd(-1)
