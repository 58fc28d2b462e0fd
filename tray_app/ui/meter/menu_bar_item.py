"""macOS: text in the menu bar through NSStatusItem, where Qt's icon gets a square and no text."""

from collections.abc import Callable

import AppKit
from PySide6.QtCore import QBuffer, QRect
from PySide6.QtGui import QCursor

from tray_app.present.formats import Money
from tray_app.present.meter.icon import icon_content, summary
from tray_app.present.meter.menu import menu, tooltip
from tray_app.present.table import ERROR, WARNING
from tray_app.service.features.meter.reading import Reading
from tray_app.system import settings
from tray_app.ui.meter.icon_painter import draw
from tray_app.ui.meter.tray_icon import TrayIcon

ICON_POINTS = 18


class HermesTrayClickTarget(AppKit.NSObject):  # type: ignore[misc]
    on_click: Callable[[], None]

    def clicked_(self, _sender: object) -> None:
        self.on_click()


class MenuBarItem(TrayIcon):
    _title: str | None = None

    @property
    def has_host(self) -> bool:
        return True

    def geometry(self) -> QRect:
        return QRect()

    def show_reading(self, reading: Reading) -> None:
        self.reading = reading
        button, mode = self._item.button(), reading.settings[settings.ICON_MODE]
        title = "" if mode == "plain" else summary(reading.snapshot, Money(reading.settings), mode)
        dial = icon_content(reading)._replace(text=None)
        title = ("▲ " if dial.tone in (WARNING, ERROR) else "") + title
        if dial != self.icon_content:
            self.icon_content, png = dial, QBuffer()
            draw(dial, 2 * ICON_POINTS, template=True).save(png, "PNG")  # type: ignore[call-overload]
            image = AppKit.NSImage.alloc().initWithData_(bytes(png.data().data()))
            image.setSize_((ICON_POINTS, ICON_POINTS))
            image.setTemplate_(True)
            button.setImage_(image)
        if title != self._title:
            self._title = title
            button.setTitle_(title)
        button.setToolTip_(tooltip(reading))
        if self.menu:
            self.menu.show_items(menu(reading))

    def close(self) -> None:
        AppKit.NSStatusBar.systemStatusBar().removeStatusItem_(self._item)

    def _attach(self) -> None:
        self._search.stop()
        # No Dock icon, also when run from source, where there is no Info.plist to say so.
        app = AppKit.NSApplication.sharedApplication()
        app.setActivationPolicy_(AppKit.NSApplicationActivationPolicyAccessory)
        bar = AppKit.NSStatusBar.systemStatusBar()
        self._item = bar.statusItemWithLength_(AppKit.NSVariableStatusItemLength)
        self._target = HermesTrayClickTarget.alloc().init()
        self._target.on_click = self._on_click
        button = self._item.button()
        button.setTarget_(self._target)
        button.setAction_("clicked:")
        button.setImagePosition_(AppKit.NSImageLeft)
        button.sendActionOn_(AppKit.NSEventMaskLeftMouseUp | AppKit.NSEventMaskRightMouseUp)
        self.menu = self._new_menu()
        self.show_reading(self.reading)

    def _on_click(self) -> None:
        app = AppKit.NSApplication.sharedApplication()
        app.activateIgnoringOtherApps_(True)
        if self.menu and app.currentEvent().type() == AppKit.NSEventTypeRightMouseUp:
            self.menu.popup(QCursor.pos())
        else:
            self.clicked.emit()
