"""Draws a plain plot with pyqtgraph. The pointer or the arrow keys bring up its read-outs."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import pyqtgraph
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QToolTip

from tray_app.present.table import Plot, Readout, Series
from tray_app.ui.parts.text import tooltip_text
from tray_app.ui.theme import Theme

BAR_WIDTH = 0.76
HOVER_REACH_PX = 40
MARKED_POINTS = 45


class PlotCanvas(pyqtgraph.GraphicsView):  # type: ignore[misc]
    def __init__(self, theme: Theme, name: str, choose: Callable[[object], None]) -> None:
        super().__init__(background=theme.background)
        self._theme = theme
        self._choose = choose
        self._readouts: list[Readout] = []
        self._place = -1
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._box = pyqtgraph.ViewBox(enableMouse=False, enableMenu=False)
        self._box.disableAutoRange()
        self._axes = [pyqtgraph.AxisItem(side, linkView=self._box) for side in ("bottom", "left")]
        for axis in self._axes:
            axis.setPen(pyqtgraph.mkPen(None))
            axis.setTextPen(theme.quiet)
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            axis.setStyle(tickLength=0, tickFont=font, hideOverlappingLabels=False)
        self._axes[1].setWidth(50)
        layout = pyqtgraph.GraphicsLayout()
        layout.setContentsMargins(0, 8, 16, 0)
        layout.setSpacing(0)
        for item, cell in ((self._axes[1], (0, 0)), (self._box, (0, 1)), (self._axes[0], (1, 1))):
            layout.addItem(item, *cell)
        self.setCentralItem(layout)
        self._items: list[Any] = []

    def draw(self, plot: Plot) -> None:
        for item in self._items:
            self._box.removeItem(item)
        levels = [level for level, _label in plot.y_ticks for _end in plot.x_range]
        ends, pen = list(plot.x_range) * len(plot.y_ticks), pyqtgraph.mkPen(self._theme.line)
        self._items = [pyqtgraph.PlotCurveItem(ends, levels, pen=pen, connect="pairs")]
        for series in plot.series:
            self._items += self._bars(series) if series.base else self._line(series)
        for item in self._items:
            self._box.addItem(item, ignoreBounds=True)
        self._box.setRange(xRange=plot.x_range, yRange=(-plot.y_top / 100, plot.y_top), padding=0)
        for axis, ticks in zip(self._axes, (plot.x_ticks, plot.y_ticks), strict=True):
            axis.setTicks([list(ticks)])
        self._readouts = list(plot.readouts)

    def _bars(self, series: Series) -> list[Any]:
        colour = self._theme.series_colour(series.colour)
        brushes = [QBrush(colour)]
        if series.is_hatched:
            stripes = QColor(self._theme.background)
            brushes.append(QBrush(stripes, Qt.BrushStyle.BDiagPattern))
        shape = {"x": series.x, "y0": series.base, "height": series.y}
        width, pen = series.widths or BAR_WIDTH, pyqtgraph.mkPen(None)
        return [pyqtgraph.BarGraphItem(**shape, width=width, brush=b, pen=pen) for b in brushes]

    def _line(self, series: Series) -> list[Any]:
        colour, x, y = self._theme.series_colour(series.colour), list(series.x), list(series.y)
        items = [
            pyqtgraph.PlotCurveItem(x, y, pen=pyqtgraph.mkPen(colour, width=2), antialias=True)
        ]
        if len(x) <= MARKED_POINTS:
            items.append(pyqtgraph.ScatterPlotItem(x, y, size=6, brush=colour, pen=None))
        return items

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
        self._place = (self._place + steps[event.key()]) % len(self._readouts)
        readout = self._readouts[self._place]
        self.setAccessibleDescription(" ".join(readout.lines))
        if event.key() == Qt.Key.Key_Return and readout.key is not None:
            self._choose(readout.key)
        else:
            point = QPointF(self._pixel(readout), self.height() / 3).toPoint()
            QToolTip.showText(self.mapToGlobal(point), tooltip_text("\n".join(readout.lines)), self)

    def _pixel(self, readout: Readout) -> float:
        return float(self._box.mapViewToScene(QPointF(readout.x, 0)).x())

    def _readout_at(self, point: QPointF) -> Readout | None:
        x = self._box.mapSceneToView(point).x()
        place = bisect_left(self._readouts, x, key=lambda readout: readout.x)
        near = self._readouts[max(0, place - 1) : place + 1]
        nearest = min(near, key=lambda readout: abs(readout.x - x), default=None)
        return (
            nearest if nearest and abs(self._pixel(nearest) - point.x()) < HOVER_REACH_PX else None
        )
