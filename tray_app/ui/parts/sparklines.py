"""Small charts, painted directly: the popup must not wait for a chart library."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from tray_app.ui.theme import Theme


class _Spark(QWidget):
    def __init__(self, theme: Theme, name: str, height: int) -> None:
        super().__init__()
        self._theme = theme
        self._values: Sequence[float] = ()
        self._marked = -1
        self._colour = theme.tone("accent")
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(name)

    def show_values(self, values: Sequence[float], marked: int = -1) -> None:
        if (values, marked) != (self._values, self._marked):
            self._values, self._marked = values, marked
            self.update()

    def _painter(self) -> QPainter:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        return painter

    def _faded(self, alpha: int) -> QColor:
        colour = QColor(self._colour)
        colour.setAlpha(alpha)
        return colour


class SparkLine(_Spark):
    def paintEvent(self, event: QPaintEvent) -> None:
        painter, right, bottom = self._painter(), self.width() - 4, self.height()
        if not self._values:
            painter.fillRect(0, bottom - 1, right, 1, self._theme.tone("line"))
            return
        values = list(self._values) * (2 if len(self._values) == 1 else 1)
        top = max(values) or 1
        points = [
            QPointF(right * n / (len(values) - 1), bottom - (bottom - 5) * value / top)
            for n, value in enumerate(values)
        ]
        painter.setBrush(self._faded(34))
        painter.drawPolygon(QPolygonF([QPointF(0, bottom), *points, QPointF(right, bottom)]))
        painter.setBrush(self._colour)
        painter.drawEllipse(points[-1], 3, 3)
        painter.setPen(QPen(self._colour, 1.6))
        painter.drawPolyline(QPolygonF(points))


class SparkBars(_Spark):
    def paintEvent(self, event: QPaintEvent) -> None:
        painter, top = self._painter(), max(self._values, default=0) or 1
        for place, value in enumerate(self._values):
            step = self.width() / len(self._values)
            height = max(3, self.height() * value / top) if value else 1
            painter.setBrush(self._colour if place == self._marked else self._faded(135))
            bar = QRectF(place * step, self.height() - height, step * 0.72, height)
            painter.drawRoundedRect(bar, 1, 1)


class Meter(_Spark):
    """A bar filled to a share."""

    _has_track = True
    _is_hatched = False

    def show_share(
        self, share: float, colour: QColor, *, has_track: bool = True, is_hatched: bool = False
    ) -> None:
        self._values, self._colour = [min(1, share)], colour
        self._has_track, self._is_hatched = has_track, is_hatched
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, radius = self._painter(), min(3, self.height() / 2)
        layers = [(1.0, QBrush(self._theme.tone("line")))] * self._has_track
        for share in filter(None, self._values):
            stripes = QBrush(self._theme.tone("background"), Qt.BrushStyle.BDiagPattern)
            layers += [(share, QBrush(self._colour))] + [(share, stripes)] * self._is_hatched
        for share, brush in layers:
            painter.setBrush(brush)
            width = max(2 * radius, self.width() * share)
            painter.drawRoundedRect(QRectF(0, 0, width, self.height()), radius, radius)


class MarkedBar(_Spark):
    """A bar filled to a share, with a tick at another."""

    _mark: float | None = None

    def show_share(self, share: float, mark: float | None, tone: str) -> None:
        self._values, self._mark, self._colour = [min(1, share)], mark, self._theme.tone(tone)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter, width = self._painter(), self.width()
        bar = QRectF(0, self.height() / 2 - 2, width, 4)
        painter.setBrush(self._theme.tone("line"))
        painter.drawRoundedRect(bar, 2, 2)
        for share in filter(None, self._values):
            bar.setWidth(max(4, width * share))
            painter.setBrush(self._colour)
            painter.drawRoundedRect(bar, 2, 2)
        if self._mark is not None:
            tick = QRectF(round((width - 2) * min(1, self._mark)), 0, 1.5, self.height())
            painter.fillRect(tick, self._theme.tone("quiet"))
