"""Drives the real interface from inside its own process."""

import time

from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QApplication

from tray_app.present.actions import Action
from tray_app.service.features.meter.reading import first_reading
from tray_app.ui.shell import Shell


def until(condition, patience_s=30):
    deadline = time.monotonic() + patience_s
    while True:
        QApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if result := condition():
            return result
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)


def start_shell(workspace):
    app = QApplication.instance() or QApplication(["hermes-tray"])
    app.setQuitOnLastWindowClosed(False)
    shell = Shell(app, workspace, first_reading(workspace))
    shell.start()
    until(lambda: shell.reading.survey and not shell.reading.importing, 300)
    if shell.window:  # With no tray it opened before the import, and follows only after a pause.
        shell.window.page.refresh()
    return shell


def settle(shell, patience_s=30):
    until(
        lambda: not (shell.context.queries.unanswered or shell.context.tasks.unanswered), patience_s
    )
    QApplication.processEvents()


def open_page(shell, name):
    shell.act(Action("page", name))
    settle(shell)
    return shell.window.page


def open_popup(shell):
    settle(shell)  # A window that is still opening would take the focus, and close the popup.
    shell.act(Action("popup"))
    until(lambda: shell.reading.snapshot.detail)
    return shell.popup
