"""The sidebar's icons, in the theme's colours."""

from PySide6.QtCore import QBuffer, QByteArray, QSize
from PySide6.QtGui import QIcon, QImageReader, QPixmap

from tray_app.domain.resources import bundled
from tray_app.present.actions import PageName
from tray_app.ui.theme import Theme

ICON_SIZE = QSize(16, 16)
SCREEN_SCALES = (1, 1.5, 2, 3)


def page_icon(page: PageName, theme: Theme) -> QIcon:
    drawing = bundled("assets", "pages", f"{page}.svg").read_text("utf-8")
    icon = QIcon()
    for mode, colour in ((QIcon.Mode.Normal, theme.quiet), (QIcon.Mode.Selected, theme.accent)):
        for scale in SCREEN_SCALES:
            icon.addPixmap(_drawn(drawing.replace("currentColor", colour), ICON_SIZE * scale), mode)
    return icon


def _drawn(svg: str, size: QSize) -> QPixmap:
    source = QBuffer()
    source.setData(svg.encode())
    reader = QImageReader(source, QByteArray(b"svg"))
    reader.setScaledSize(size)
    return QPixmap.fromImage(reader.read())
