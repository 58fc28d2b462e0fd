"""A chart's place on a page. pyqtgraph is imported off the interface's thread, on first use."""

import importlib
import sys
import time
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from tray_app.present.table import Plot
from tray_app.ui.context import Context
from tray_app.ui.parts.layout import column
from tray_app.ui.parts.text import ElidedLabel

if TYPE_CHECKING:
    from tray_app.ui.window.plot_canvas import PlotCanvas

PAINT_S = 0.04


class Chart(QWidget):
    chosen = Signal(object)

    def __init__(self, context: Context, name: str, height: int) -> None:
        super().__init__()
        self._context = context
        self.plot: Plot | None = None
        self.canvas: PlotCanvas | None = None
        self._caption = ElidedLabel(look="quiet small")
        self._caption.setAlignment(Qt.AlignmentFlag.AlignRight)
        self._layout = column(gap=0)
        self._layout.addWidget(self._caption, 0, Qt.AlignmentFlag.AlignBottom)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(self._layout)
        self.setAccessibleName(name)
        self.setFixedHeight(height)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def show_plot(self, plot: Plot | None) -> None:
        self.setVisible(plot is not None)
        if plot is None or plot == self.plot:
            return
        self.plot = plot
        self._caption.setText(plot.caption)
        if self.canvas:
            self.canvas.draw(plot)
        else:
            self._context.tasks.submit(
                self, _load_library, self._ready, self._caption.setText, is_slow=True
            )

    def _ready(self, _module: object) -> None:
        from tray_app.ui.window.plot_canvas import PlotCanvas

        if self.canvas is None and self.plot:
            self.canvas = PlotCanvas(self._context.theme, self.accessibleName(), self.chosen.emit)
            self._layout.insertWidget(0, self.canvas, 1)
            self.canvas.draw(self.plot)


def _load_library(_workspace: object) -> object:
    # The page paints first: each of its calls into Python would have to wait for this thread.
    time.sleep(PAINT_S if "pyqtgraph" not in sys.modules else 0)
    return importlib.import_module("pyqtgraph")
