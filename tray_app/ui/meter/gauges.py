"""Labelled bars, one under the other."""

from collections.abc import Sequence
from itertools import zip_longest

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from tray_app.present.meter.gauges import Gauge
from tray_app.ui.parts.layout import column, row
from tray_app.ui.parts.sparklines import MarkedBar
from tray_app.ui.parts.text import ElidedLabel, Label
from tray_app.ui.theme import Theme

NAME_PX = 170


class GaugeView(QFrame):
    def __init__(self, theme: Theme, name_look: str) -> None:
        super().__init__()
        self.name, self.text = ElidedLabel(look=name_look), Label(look="quiet small", wrap=True)
        self.name.setMaximumWidth(NAME_PX)
        self.text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._bar = MarkedBar(theme, "", 10)
        words = row(self.name, self.text)
        words.setStretch(1, 1)
        layout = column(words, self._bar, gap=0)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def show_gauge(self, gauge: Gauge) -> None:
        self.name.show_text(gauge.name, gauge.name)
        self.text.show_text(gauge.text, gauge.hint, gauge.tone)
        self._bar.setVisible(gauge.share is not None)
        self._bar.show_share(gauge.share or 0, gauge.mark, gauge.tone or "accent")
        self._bar.setAccessibleName(f"{gauge.name}: {gauge.text}")


class Gauges(QFrame):
    def __init__(self, theme: Theme, name_look: str = "") -> None:
        super().__init__()
        self._theme, self._name_look = theme, name_look
        self.views: list[GaugeView] = []
        self._column = column(gap=4)
        self._column.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self._column)

    def show_gauges(self, gauges: Sequence[Gauge]) -> None:
        while len(self.views) < len(gauges):
            self.views.append(GaugeView(self._theme, self._name_look))
            self._column.addWidget(self.views[-1])
        for view, gauge in zip_longest(self.views, gauges):
            view.setVisible(gauge is not None)
            if gauge:
                view.show_gauge(gauge)
        self.setVisible(bool(gauges))
