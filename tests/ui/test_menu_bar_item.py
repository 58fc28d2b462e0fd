"""Against a stand-in for AppKit: this checks our side of the calls, not macOS."""

import importlib
import sys
from unittest import mock

from tray_app.service.features.meter.reading import first_reading


def test_the_menu_bar_gets_text_a_template_image_and_no_dock_icon(tray, qapp, monkeypatch):
    class NSObject:
        alloc = classmethod(lambda cls: cls())

        def init(self):
            return self

    appkit = mock.MagicMock(NSObject=NSObject)
    monkeypatch.setitem(sys.modules, "AppKit", appkit)
    tray.journal().call()
    tray.total()
    module = importlib.import_module("tray_app.ui.meter.menu_bar_item")
    item, clicks = module.MenuBarItem(first_reading(tray.workspace())), []
    item.clicked.connect(lambda: clicks.append(1))
    button = appkit.NSStatusBar.systemStatusBar().statusItemWithLength_().button()
    button.setTarget_.call_args.args[0].clicked_(None)
    button.setTitle_.assert_called_once_with("100.0 t/s · $0.0088 today")
    assert appkit.NSImage.alloc().initWithData_.call_args.args[0].startswith(b"\x89PNG")
    button.setImage_.call_args.args[0].setTemplate_.assert_called_with(True)
    policy = appkit.NSApplication.sharedApplication().setActivationPolicy_
    policy.assert_called_once_with(appkit.NSApplicationActivationPolicyAccessory)
    assert clicks == [1]
