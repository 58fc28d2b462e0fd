"""Starts the tray, or raises the one that runs."""

import time

from PySide6.QtCore import QLockFile, QSocketNotifier, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.domain.resources import bundled
from tray_app.present.actions import Action
from tray_app.service.features.meter.reading import first_reading
from tray_app.service.workspace import Workspace
from tray_app.ui.shell import Shell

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
        from tray_app.system.loopback import ask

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
    app = QApplication(["hermes-tray"])
    app.setDesktopFileName("hermes-tray")
    app.setQuitOnLastWindowClosed(False)
    shell = Shell(app, workspace, first_reading(workspace))

    def start() -> None:
        from tray_app.system.log import start_log

        start_log(workspace.paths.log)
        app.setWindowIcon(QIcon(str(bundled("assets", "icon.svg"))))
        shell.start()
        if workspace.is_demo:
            shell.act(Action("page", "ledger"))

    QTimer.singleShot(0, start)
    import signal
    import socket

    # Python handles a signal only when it next runs, so the signal has to wake Qt's loop.
    alarm, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    notifier = QSocketNotifier(alarm.fileno(), QSocketNotifier.Type.Read)
    notifier.activated.connect(lambda: alarm.recv(64))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_arguments: app.exit())
    try:
        return app.exec()
    finally:
        shell.stop()
