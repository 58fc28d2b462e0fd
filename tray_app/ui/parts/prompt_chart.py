"""A bar for each call's prompt, with turns along the foot and the selected one bright."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPolygonF, QTransform
from PySide6.QtWidgets import QSizePolicy, QWidget

from tray_app.domain.i18n import _
from tray_app.present.sessions.prompt_plot import COLOURS, Mark, PromptPlot, TurnSpan
from tray_app.present.table import Series
from tray_app.ui.parts.layout import Wrapping, column, panel, refill, row
from tray_app.ui.parts.plot_canvas import LABEL_GAP_PX, PlotCanvas
from tray_app.ui.parts.text import ElidedLabel, Label
from tray_app.ui.theme import Theme

VEIL_OPACITY = 0.6
MARK_PX = 4
SWATCH_PX = 9
LOWEST_PX, TALLEST_PX = 130, 210


class PromptCanvas(PlotCanvas):
    turns: Sequence[TurnSpan] = ()
    marks: Sequence[Mark] = ()
    selected: int | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area, to_pixels = self._area(), self._to_pixels()
        with QPainter(self) as painter:
            self._paint_turns(painter, area, to_pixels)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_marks(painter, to_pixels)

    def _paint_turns(self, painter: QPainter, area: QRectF, to_pixels: QTransform) -> None:
        metrics = self.fontMetrics()
        baseline = area.bottom() + LABEL_GAP_PX + metrics.ascent()
        taken: list[QRectF] = []
        # The selected turn is labelled first, and the others where there is room left.
        for turn in sorted(self.turns, key=lambda turn: turn.number != self.selected):
            is_selected = turn.number == self.selected
            label = turn.name if is_selected else str(turn.number)
            left = to_pixels.map(QPointF(turn.left, 0)).x()
            width = metrics.horizontalAdvance(label) + 2 * LABEL_GAP_PX
            room = QRectF(min(left, self.width() - width), 0, width, 1)
            if not any(room.intersects(other) for other in taken):
                taken.append(room)
                painter.setPen(self._theme.tone("text" if is_selected else "quiet"))
                foot = baseline if room.left() == left else area.bottom() + LABEL_GAP_PX
                painter.drawLine(QLineF(left, area.bottom(), left, foot))
                painter.drawText(QPointF(room.left() + LABEL_GAP_PX - 1, baseline), label)
            if is_selected:
                self._veil_around(painter, area, left, to_pixels.map(QPointF(turn.right, 0)).x())

    def _veil_around(self, painter: QPainter, area: QRectF, left: float, right: float) -> None:
        veil = self._theme.tone("background")
        veil.setAlphaF(VEIL_OPACITY)
        painter.fillRect(QRectF(area.topLeft(), QPointF(left, area.bottom())), veil)
        painter.fillRect(
            QRectF(QPointF(max(right, left + 2), area.top()), area.bottomRight()), veil
        )

    def _paint_marks(self, painter: QPainter, to_pixels: QTransform) -> None:
        """The highest mark of each kind is named, since it is the least likely to be among bars."""
        metrics = self.fontMetrics()
        named: dict[str, QRectF] = {}
        for mark in sorted(self.marks, key=lambda mark: -mark.y):
            colour = self._theme.tone(mark.tone)
            tip = to_pixels.map(QPointF(mark.x, mark.y)) - QPointF(0, MARK_PX)
            corners = [QPointF(0, 0), QPointF(-MARK_PX, -6), QPointF(MARK_PX, -6)]
            if mark.is_diamond:
                corners = [QPointF(0, 0), QPointF(-4, -4), QPointF(0, -8), QPointF(4, -4)]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawPolygon(QPolygonF(corners).translated(tip))
            if mark.label in named:
                continue
            box = QRectF(0, 0, metrics.horizontalAdvance(mark.label) + 2, metrics.height())
            box.moveBottomLeft(
                QPointF(
                    min(tip.x() + MARK_PX + 2, self.width() - box.width()),
                    max(tip.y() - MARK_PX, box.height()),
                )
            )
            if not any(box.intersects(other) for other in named.values()):
                named[mark.label] = box
                painter.fillRect(box, self._theme.tone("background"))
                painter.setPen(colour)
                painter.drawText(box, mark.label)


class PromptChart(QWidget):
    """Hidden while there is nothing to plot."""

    turn_chosen = Signal(object)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme = theme._replace(series=COLOURS)
        self.shown: PromptPlot | None = None
        title = _("What each call's prompt held")
        self.canvas = PromptCanvas(theme, title, self.turn_chosen.emit)
        self._legend, self._note = row(gap=12), ElidedLabel(look="quiet small")
        heading = Wrapping(row(Label(title, "strong small"), self._note, None), self._legend)
        layout = column(heading, self.canvas, gap=0)
        layout.setStretch(1, 1)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.setMinimumHeight(LOWEST_PX)
        self.setMaximumHeight(TALLEST_PX)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.hide()

    def show_plot(self, shown: PromptPlot | None) -> None:
        self.setVisible(shown is not None)
        if shown is None or shown == self.shown:
            return
        self.shown = shown
        refill(self._legend, *map(self._legend_entry, shown.plot.series))
        self._note.show_text(shown.plot.caption, shown.plot.caption)
        self.canvas.turns, self.canvas.marks = shown.turns, shown.marks
        self.canvas.draw(shown.plot)

    def select(self, turn: int | None) -> None:
        self.canvas.selected = turn
        self.canvas.update()

    def point_at_miss(self, turn: int | None) -> None:
        place = self.shown.first_misses.get(turn) if self.shown and turn else None
        if place is not None:
            self.canvas.setFocus()
            self.canvas.read_out(place)

    def _legend_entry(self, series: Series) -> QWidget:
        swatch, colour = Label(), self._theme.series_colour(series.colour).name()
        swatch.setFixedSize(SWATCH_PX, SWATCH_PX)
        swatch.setStyleSheet(f"background: {colour}; border-radius: 2px")
        return panel(row(swatch, Label(series.name, "quiet small"), gap=5))
