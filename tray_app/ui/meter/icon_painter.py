"""Draws the tray icon, afresh for each size that a panel may ask for."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QIcon, QImage, QPainter, QPainterPath, QPen, QPixmap

from tray_app.present.meter.icon import WORKING, IconContent
from tray_app.present.table import ERROR, QUIET
from tray_app.ui.theme import DARK

SIZES = (16, 20, 22, 24, 32, 44, 48, 64)
NARROWEST = 0.62


def tray_icon(icon_content: IconContent) -> QIcon:
    icon = QIcon()
    for size in SIZES:
        icon.addPixmap(QPixmap.fromImage(draw(icon_content, size)))
    return icon


def draw(icon_content: IconContent, size: int, *, template: bool = False) -> QImage:
    """macOS tints a template itself. Elsewhere the panel's colour is unknown, hence the tile."""
    image = QImage(size, size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    ink = QColor("black" if template else "white")
    signal = (
        ink
        if template
        else DARK.tone("accent" if icon_content.tone == WORKING else icon_content.tone)
    )
    if not template:
        painter.setBrush(QColor("#A32222" if icon_content.tone == ERROR else "#22252B"))
        painter.drawRoundedRect(QRectF(0, 0, size, size), size / 5, size / 5)
    bar, margin = max(2, round(size / 11)), max(1, round(size / 14))
    field = QRectF(margin, margin, size - 2 * margin, size - bar - 2 * margin - 1)
    if icon_content.text is None:
        _draw_dial(painter, field, ink)
    else:
        _draw_text(painter, icon_content.text, field, ink)
    if icon_content.tone != QUIET:
        track = QRectF(2 * margin, size - bar - margin, size - 4 * margin, bar)
        track.setWidth(max(bar, track.width() * min(1, icon_content.fill)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink if icon_content.tone == ERROR else signal)
        painter.drawRoundedRect(track, bar / 2, bar / 2)
    painter.end()
    return image


def _draw_text(painter: QPainter, text: str, field: QRectF, ink: QColor) -> None:
    """As tall as fits, and narrowed before it is made smaller."""
    font = QFont()
    font.setPixelSize(100)
    font.setBold(True)
    path = QPainterPath()
    path.addText(0, 0, font, text)
    digit_height, outline = 73, path.boundingRect()
    across = field.width() / max(1, outline.width())
    down = min(round(field.height() * 0.82) / digit_height, across / NARROWEST)
    painter.save()
    painter.translate(field.center().x(), round(field.center().y() + digit_height * down / 2))
    painter.scale(min(across, down), down)
    painter.translate(-outline.center().x(), 0)
    painter.fillPath(path, ink)
    painter.restore()


def _draw_dial(painter: QPainter, field: QRectF, ink: QColor) -> None:
    radius = field.width() * 0.37
    centre = QPointF(field.center().x(), field.top() + field.height() * 0.64)
    painter.setPen(QPen(ink, radius / 3, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
    dial = QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)
    painter.drawArc(dial, -25 * 16, 230 * 16)
    painter.drawLine(centre, centre + QPointF(radius * 0.35, -radius * 0.42))
