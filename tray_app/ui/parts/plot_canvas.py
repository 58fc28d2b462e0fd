"""Draws a plain plot. The pointer or the arrow keys bring up its read-outs."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTransform,
)
from PySide6.QtWidgets import QToolTip, QWidget

from tray_app.present.table import Plot, Readout, Series
from tray_app.ui.parts.text import tooltip_text
from tray_app.ui.theme import Theme

BAR_WIDTH = 0.76
HOVER_REACH_PX = 40
MARKED_POINTS = 45
MARK_RADIUS_PX = 3
LEFT_PX, TOP_PX, RIGHT_PX, LABEL_GAP_PX = 50, 8, 16, 5


class PlotCanvas(QWidget):
    def __init__(self, theme: Theme, name: str, choose: Callable[[object], None]) -> None:
        super().__init__()
        self._theme = theme
        self._choose = choose
        self._plot = Plot(series=(), x_range=(0, 1), x_ticks=(), y_top=1, y_ticks=(), readouts=())
        self._place = -1
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        font = self.font()
        font.setPointSizeF(font.pointSizeF() * 0.85)
        self.setFont(font)

    def draw(self, plot: Plot) -> None:
        self._plot = plot
        self.update()

    @property
    def _readouts(self) -> Sequence[Readout]:
        return self._plot.readouts

    def _area(self) -> QRectF:
        """Inside the axes' labels."""
        metrics = self.fontMetrics()
        widths = [metrics.horizontalAdvance(label) for _level, label in self._plot.y_ticks]
        left = max(LEFT_PX, max(widths, default=0) + LABEL_GAP_PX)
        return QRectF(self.rect()).adjusted(
            left, TOP_PX, -RIGHT_PX, -metrics.height() - LABEL_GAP_PX
        )

    def _to_pixels(self) -> QTransform:
        area, (first, last) = self._area(), self._plot.x_range
        transform = QTransform.fromTranslate(area.left(), area.bottom())
        transform.scale(
            area.width() / (last - first or 1), -area.height() / (self._plot.y_top or 1)
        )
        return transform.translate(-first, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        area, to_pixels = self._area(), self._to_pixels()
        with QPainter(self) as painter:
            self._paint_axes(painter, area, to_pixels)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            rim = MARK_RADIUS_PX
            painter.setClipRect(area.adjusted(-rim, -rim, rim, rim))
            for series in self._plot.series:
                paint = self._paint_bars if series.base else self._paint_line
                paint(painter, series, to_pixels)

    def _paint_axes(self, painter: QPainter, area: QRectF, to_pixels: QTransform) -> None:
        metrics = self.fontMetrics()
        for level, label in self._plot.y_ticks:
            y = to_pixels.map(QPointF(0, level)).y()
            painter.setPen(self._theme.tone("line"))
            painter.drawLine(QLineF(area.left(), y, area.right(), y))
            painter.setPen(self._theme.tone("quiet"))
            left = area.left() - LABEL_GAP_PX - metrics.horizontalAdvance(label)
            painter.drawText(QPointF(left, y + metrics.capHeight() / 2), label)
        painter.setPen(self._theme.tone("quiet"))
        free_from, baseline = 0.0, area.bottom() + LABEL_GAP_PX + metrics.ascent()
        for x, label in self._plot.x_ticks:
            width = metrics.horizontalAdvance(label)
            left = to_pixels.map(QPointF(x, 0)).x() - width / 2
            if free_from <= left <= self.width() - width:
                painter.drawText(QPointF(left, baseline), label)
                free_from = left + width + LABEL_GAP_PX

    def _paint_bars(self, painter: QPainter, series: Series, to_pixels: QTransform) -> None:
        widths = series.widths or [BAR_WIDTH] * len(series.x)
        bars = [
            to_pixels.mapRect(QRectF(x - width / 2, base, width, height))
            for x, base, width, height in zip(series.x, series.base, widths, series.y, strict=True)
            if height
        ]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self._theme.series_colour(series.colour))
        painter.drawRects(bars)
        if series.is_hatched:
            painter.setBrush(QBrush(QColor(self._theme.background), Qt.BrushStyle.BDiagPattern))
            painter.drawRects(bars)

    def _paint_line(self, painter: QPainter, series: Series, to_pixels: QTransform) -> None:
        colour = self._theme.series_colour(series.colour)
        points = [to_pixels.map(QPointF(x, y)) for x, y in zip(series.x, series.y, strict=True)]
        painter.setPen(QPen(colour, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        # Qt takes far longer over one wide path of many points than over its pieces.
        painter.drawLines([QLineF(start, end) for start, end in pairwise(points)])
        if len(points) <= MARKED_POINTS:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            for point in points:
                painter.drawEllipse(point, MARK_RADIUS_PX, MARK_RADIUS_PX)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        readout = self._readout_at(event.position())
        clickable = readout and readout.key is not None
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        )
        text = tooltip_text("\n".join(readout.lines)) if readout else ""
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (readout := self._readout_at(event.position())) and readout.key is not None:
            self._choose(readout.key)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Return: 0}
        if not self._readouts or event.key() not in steps:
            event.ignore()
            return
        place = (self._place + steps[event.key()]) % len(self._readouts)
        key = self._readouts[place].key
        if event.key() == Qt.Key.Key_Return and key is not None:
            self._choose(key)
        else:
            self.read_out(place)

    def read_out(self, place: int) -> None:
        """The arrow keys go on from there."""
        self._place, readout = place, self._readouts[place]
        self.setAccessibleDescription(" ".join(readout.lines))
        point = QPointF(self._pixel(readout), self.height() / 3).toPoint()
        QToolTip.showText(self.mapToGlobal(point), tooltip_text("\n".join(readout.lines)), self)

    def _pixel(self, readout: Readout) -> float:
        return self._to_pixels().map(QPointF(readout.x, 0)).x()

    def _readout_at(self, point: QPointF) -> Readout | None:
        from_pixels, _is_invertible = self._to_pixels().inverted()
        x = from_pixels.map(point).x()
        place = bisect_left(self._readouts, x, key=lambda readout: readout.x)
        near = self._readouts[max(0, place - 1) : place + 1]
        nearest = min(near, key=lambda readout: abs(readout.x - x), default=None)
        return (
            nearest if nearest and abs(self._pixel(nearest) - point.x()) < HOVER_REACH_PX else None
        )
