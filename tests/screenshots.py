"""Takes screenshots of the real app on its sample data.

python -m tests.screenshots          the README's, into docs/images
python -m tests.screenshots FOLDER   every screen, in both themes and languages
"""

import os
import sys
import tempfile
from pathlib import Path

from tray_app.present.actions import Connect, OpenSession

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtGui import QFont, QImage, QPainter
from PySide6.QtWidgets import QApplication

from tests.rigs.app import open_page, open_popup, settle, start_shell, until
from tray_app.service.demo.run import running_demo
from tray_app.service.features.settings import change_settings
from tray_app.service.workspace import Workspace
from tray_app.ui.window.window import PAGES


def restyle(shell, workspace, theme, language):
    change_settings(workspace, {"display.theme": theme, "display.language": language})
    until(lambda: shell.reading.settings._values == workspace.settings._values)
    settle(shell)


def page(shell, name):
    open_page(shell, name)
    shell.window.resize(1040, 680)
    shell.window.banner.hide()
    settle(shell)
    return shell.window.grab().toImage()


def side_by_side(images, gap=24):
    size = sum(i.width() + gap for i in images) - gap, max(i.height() for i in images)
    sheet = QImage(*size, QImage.Format.Format_ARGB32)
    sheet.fill(0)
    with QPainter(sheet) as painter:
        left = 0
        for image in images:
            image.setDevicePixelRatio(1)
            painter.drawImage(left, 0, image)
            left += image.width() + gap
    return sheet


def for_readme(shell, workspace, folder):
    popups = []
    for theme, name in (("light", "ledger"), ("dark", "tokens")):
        restyle(shell, workspace, theme, "en")
        open_page(shell, name).range.choose("all" if name == "ledger" else "7d")
        page(shell, name).save(str(folder / f"{name}.png"))
        popups.append(open_popup(shell).grab().toImage())
        shell.popup.hide()
    side_by_side(popups).save(str(folder / "popup.png"))


def every_screen(shell, workspace, folder):
    for theme in ("light", "dark"):
        for language in ("en", "zh_CN"):
            restyle(shell, workspace, theme, language)
            shots = {name: page(shell, name) for name in PAGES}
            shell.act(OpenSession(shell.reading.snapshot.session.session.key))
            shots["session"] = page(shell, "sessions")
            settings = open_page(shell, "settings")
            settings.tabs.setCurrentIndex(2)
            shots["prices"] = page(shell, "settings")
            small = [open_popup(shell).grab().toImage()]
            shell.popup.details_button.click()
            settle(shell)
            small.append(shell.popup.grab().toImage())
            shell.popup.hide()
            shell.act(Connect())
            shots["popup"] = side_by_side([*small, shell.dialog.grab().toImage()])
            shell.dialog.reject()
            for name, image in shots.items():
                image.save(str(folder / f"{name}-{theme}-{language}.png"))


def main():
    folder = Path(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "docs" / "images")
    folder.mkdir(parents=True, exist_ok=True)
    app = QApplication(["hermes-tray"])
    if not sys.argv[1:]:
        app.setFont(QFont("Inter"))
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_demo(Workspace({"HERMES_TRAY_HOME": scratch})) as workspace,
    ):
        shell = start_shell(workspace)
        until(lambda: shell.reading.snapshot.working)
        (every_screen if sys.argv[1:] else for_readme)(shell, workspace, folder)
        shell.stop()


if __name__ == "__main__":
    main()
