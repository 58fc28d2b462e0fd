"""The libraries that Qt takes from a Linux system, and the packages that hold them."""

import ctypes
import sys
from typing import NamedTuple

from tray_app.domain.i18n import _


class Package(NamedTuple):
    debian: str
    fedora: str


PACKAGES = {
    "libEGL.so.1": Package(debian="libegl1", fedora="libglvnd-egl"),
    "libGL.so.1": Package(debian="libgl1", fedora="libglvnd-glx"),
    "libdbus-1.so.3": Package(debian="libdbus-1-3", fedora="dbus-libs"),
    "libfontconfig.so.1": Package(debian="libfontconfig1", fedora="fontconfig"),
    "libfreetype.so.6": Package(debian="libfreetype6", fedora="freetype"),
    "libglib-2.0.so.0": Package(debian="libglib2.0-0", fedora="glib2"),
    "libX11.so.6": Package(debian="libx11-6", fedora="libX11"),
    "libX11-xcb.so.1": Package(debian="libx11-xcb1", fedora="libX11-xcb"),
    "libxcb.so.1": Package(debian="libxcb1", fedora="libxcb"),
    "libxcb-cursor.so.0": Package(debian="libxcb-cursor0", fedora="xcb-util-cursor"),
    "libxcb-icccm.so.4": Package(debian="libxcb-icccm4", fedora="xcb-util-wm"),
    "libxcb-image.so.0": Package(debian="libxcb-image0", fedora="xcb-util-image"),
    "libxcb-keysyms.so.1": Package(debian="libxcb-keysyms1", fedora="xcb-util-keysyms"),
    "libxcb-randr.so.0": Package(debian="libxcb-randr0", fedora="libxcb"),
    "libxcb-render.so.0": Package(debian="libxcb-render0", fedora="libxcb"),
    "libxcb-render-util.so.0": Package(debian="libxcb-render-util0", fedora="xcb-util-renderutil"),
    "libxcb-shape.so.0": Package(debian="libxcb-shape0", fedora="libxcb"),
    "libxcb-shm.so.0": Package(debian="libxcb-shm0", fedora="libxcb"),
    "libxcb-sync.so.1": Package(debian="libxcb-sync1", fedora="libxcb"),
    "libxcb-util.so.1": Package(debian="libxcb-util1", fedora="xcb-util"),
    "libxcb-xfixes.so.0": Package(debian="libxcb-xfixes0", fedora="libxcb"),
    "libxcb-xkb.so.1": Package(debian="libxcb-xkb1", fedora="libxcb"),
    "libxkbcommon.so.0": Package(debian="libxkbcommon0", fedora="libxkbcommon"),
    "libxkbcommon-x11.so.0": Package(debian="libxkbcommon-x11-0", fedora="libxkbcommon-x11"),
    "libzstd.so.1": Package(debian="libzstd1", fedora="libzstd"),
}


def missing_libraries_text() -> str | None:
    """It loads every library, so ask only once Qt has failed."""
    missing = [name for name in PACKAGES if sys.platform == "linux" and not _loads(name)]
    if not missing:
        return None
    message = _(
        "The tray cannot load {names}. Run `sudo apt install {debian}` on Debian or Ubuntu, "
        "or `sudo dnf install {fedora}` on Fedora."
    )
    return message.format(
        names=", ".join(missing),
        debian=" ".join(PACKAGES[name].debian for name in missing),
        fedora=" ".join(dict.fromkeys(PACKAGES[name].fedora for name in missing)),
    )


def _loads(name: str) -> bool:
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
