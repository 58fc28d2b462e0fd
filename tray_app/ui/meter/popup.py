"""The popup beside the icon: what this session is doing and costing."""

import time
from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QCursor, QGuiApplication, QHideEvent, QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from tray_app.domain.i18n import _
from tray_app.present.actions import Action, OpenPage
from tray_app.present.meter.menu import Item
from tray_app.present.meter.popup import PopupContent
from tray_app.present.table import GOOD, QUIET, Figure
from tray_app.ui.parts.figures import FigureView, Strip
from tray_app.ui.parts.layout import column, panel, row, rule, scrolled
from tray_app.ui.parts.menus import Menu
from tray_app.ui.parts.sparklines import Meter, SparkBars, SparkLine
from tray_app.ui.parts.text import Button, ElidedLabel, Label
from tray_app.ui.theme import Theme

WIDTH = 356
DETAILS_HEIGHT = 250
GAP_PX = 8
_MARGINS = (16, 11)
_BASELINE = Qt.AlignmentFlag.AlignBottom


class Popup(QWidget):
    closed = Signal()

    def __init__(self, theme: Theme, act: Callable[[Action], None]) -> None:
        # A Qt.Popup without a parent does not open on Wayland.
        kind = Qt.WindowType.Tool | Qt.WindowType.FramelessWindowHint
        super().__init__(None, kind | Qt.WindowType.WindowStaysOnTopHint)
        self.setWindowTitle("Hermes Tray")
        self.setObjectName("popup")
        self.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        self.hidden_at = 0.0
        self._theme = theme
        self._anchor = QRect()
        self._content: PopupContent | None = None
        self._choices, self._actions = Menu(act, self), Menu(act, self)
        self._detail_rows: list[tuple[Label, Label]] = []
        self.strip = Strip(act)
        self._session = panel(column(self._speed(theme), rule(), self._cost(), rule(), gap=0))
        footer = self._footer(act)
        parts = (self._session, self._today(theme), self.strip, rule(), footer)
        # X11 may have no compositor, and would then paint the corners black.
        rounded = QGuiApplication.platformName() in ("cocoa", "windows", "wayland")
        self.setAttribute(Qt.WidgetAttribute.WA_TranslucentBackground, rounded)
        layout = column(panel(column(*parts, gap=0), "popup rounded" if rounded else "popup"))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self.setFixedWidth(max(WIDTH, self.fontMetrics().horizontalAdvance("0") * 46))

    def _speed(self, theme: Theme) -> QFrame:
        self._dot, self._title = Label("●"), ElidedLabel(look="strong")
        self.selector = Button(look="link")
        self.selector.setMenu(self._choices)
        self.selector.setAccessibleName(_("Session"))
        self.tps, self.state = Label(look="huge"), ElidedLabel(look="quiet")
        self.state.setAlignment(Qt.AlignmentFlag.AlignRight | _BASELINE)
        unit = Label(_("t/s, last 10 calls"), "quiet")
        unit.setAlignment(_BASELINE)
        for label in (unit, self.state):
            label.setContentsMargins(0, 0, 0, 5)
        self._speeds = SparkLine(theme, _("Speed of the latest calls"), 42)
        self.speed_figures = [FigureView() for _place in range(3)]
        heading = row(self._dot, self._title, None, self.selector, gap=5)
        figure = row(self.tps, unit, self.state, gap=5)
        figure.setStretch(2, 1)
        parts = (column(heading, figure, self._speeds, gap=0), _thirds(self.speed_figures))
        return panel(column(*parts, gap=10), margins=_MARGINS)

    def _cost(self) -> QFrame:
        self.cost, self._cost_note = Label(look="large"), ElidedLabel(look="quiet")
        self._cost_badge, self._tools = Label(look="badge"), ElidedLabel(look="quiet small")
        self.cost_figures = [FigureView() for _place in range(3)]
        self.details_button = Button(_("Details") + " ›", self._toggle_details, "link small")
        self._grid, self._footnotes = QGridLayout(), Label(look="quiet small", wrap=True)
        self._grid.setVerticalSpacing(3)
        self._grid.setColumnStretch(0, 1)
        listing = self._listing = panel(column(self._grid, self._footnotes, None))
        listing.setContentsMargins(0, 0, 6, 0)
        self.details = scrolled(listing)
        self.details.setAccessibleName(_("Details"))
        self.details.hide()
        heading = row(self.cost, self._cost_note, None, gap=5)
        heading.addWidget(self._cost_badge, 0, Qt.AlignmentFlag.AlignVCenter)
        tools = row(self._tools, None, self.details_button, gap=2)
        parts = (heading, _thirds(self.cost_figures), tools, self.details)
        return panel(column(*parts, gap=7), margins=_MARGINS)

    def _today(self, theme: Theme) -> QFrame:
        self.today, self._today_note = Label(look="large"), ElidedLabel(look="quiet")
        self._ranges = ElidedLabel(look="quiet small")
        self._hours = SparkBars(theme, _("Spend by hour"), 32)
        self._hours.setMinimumWidth(72)
        figures = column(row(self.today, self._today_note, None, gap=5), self._ranges, gap=1)
        both = row(figures, self._hours, gap=12)
        both.setStretch(1, 1)
        self._budget_name, self._budget_text = ElidedLabel(look="quiet small"), Label(look="small")
        self._meter = Meter(theme, _("Budget"), 4)
        words = row(self._budget_name, None, self._budget_text)
        self._budget = panel(column(self._meter, words, gap=4))
        return panel(column(both, self._budget), margins=_MARGINS)

    def _footer(self, act: Callable[[Action], None]) -> QFrame:
        more = Button("•••", look="link small")
        more.setMenu(self._actions)
        more.setAccessibleName(_("More actions"))
        ledger = Button(_("Open ledger"), lambda: act(OpenPage("ledger")))
        settings = Button(_("Settings"), lambda: act(OpenPage("settings")), "link")
        return panel(row(ledger, None, settings, more), margins=_MARGINS)

    def show_content(self, content: PopupContent, actions: Sequence[Item]) -> None:
        self._actions.show_items(actions)
        if content == self._content:
            return
        self._content, head = content, content.headline
        self._session.setVisible(content.has_session)
        self._dot.show_text(
            "●" if content.is_working else "○", tone=GOOD if content.is_working else QUIET
        )
        self._title.show_text(content.title, content.title)
        self.selector.show_text(content.selector, self.width() * 2 // 5, " ▾")
        self._choices.show_items(content.choices)
        self.state.show_text(content.state, content.state)
        self._speeds.show_values(content.speeds)
        for label, figure in (
            (self.tps, head.tps),
            (self.cost, head.cost),
            (self.today, content.today),
        ):
            label.show_text(figure.text, figure.hint, figure.tone)
            label.setAccessibleName(f"{figure.label}: {figure.text}")
        small = (head.average_tps, head.ttft, head.calls, head.tokens, head.cache_hit, head.savings)
        for view, figure in zip((*self.speed_figures, *self.cost_figures), small, strict=True):
            view.show_figure(figure)
        self._cost_note.show_text(content.cost_note)
        self._cost_badge.show_text(
            content.cost_badge.text, "\n".join(content.price_notes), content.cost_badge.tone
        )
        self._cost_badge.setVisible(bool(content.cost_badge.text))
        self._tools.show_text(content.tools, content.tools)
        self._today_note.show_text(content.today.label)
        self._ranges.show_text(content.longer_ranges, content.longer_ranges)
        self._hours.show_values(content.hourly, content.hour)
        self._budget.setVisible(content.budget is not None)
        if budget := content.budget:
            self._budget_name.show_text(budget.label)
            self._budget_text.show_text(budget.text, tone=budget.tone or QUIET)
            self._meter.show_share(content.budget_share, self._theme.tone(budget.tone or "accent"))
        self.strip.show_attention(content.attention)
        self._show_details()
        self._fit()

    def open_at(self, icon: QRect) -> None:
        """Some trays do not say where the icon is; the pointer is then on it."""
        self._anchor = (
            icon
            if icon.isValid()
            else QRect(QCursor.pos() - QPoint(12, 12), QCursor.pos() + QPoint(12, 12))
        )
        self._fit()
        self.show()
        self.raise_()
        self.activateWindow()
        self.setFocus()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowDeactivate:
            self.hide()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.hide()
        else:
            super().keyPressEvent(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self.hidden_at = time.monotonic()
        self.closed.emit()

    def _toggle_details(self) -> None:
        self.details.setVisible(self.details.isHidden())
        self.details_button.setText(_("Details") + (" ›" if self.details.isHidden() else " ▴"))
        self._show_details()
        self._fit()

    def _show_details(self) -> None:
        if self._content is None or self.details.isHidden():
            return
        figures = self._content.details
        while len(self._detail_rows) < len(figures):
            name: Label = ElidedLabel(look="quiet")
            value, line = Label(), len(self._detail_rows)
            self._grid.addWidget(name, line, 0)
            self._grid.addWidget(value, line, 1, Qt.AlignmentFlag.AlignRight)
            self._detail_rows.append((name, value))
        for place, (name, value) in enumerate(self._detail_rows):
            figure = figures[place] if place < len(figures) else Figure("", "")
            for label, text in ((name, figure.label), (value, figure.text)):
                label.show_text(text, figure.hint)
                label.setVisible(bool(text))
        self._footnotes.show_text("\n".join(self._content.footnotes))
        self._listing.setMinimumHeight(self._listing.heightForWidth(self.width() - 50))

    def _fit(self) -> None:
        screen = QGuiApplication.screenAt(self._anchor.center()) or QGuiApplication.primaryScreen()
        room = screen.availableGeometry().adjusted(GAP_PX, GAP_PX, -GAP_PX, -GAP_PX)
        self.details.setFixedHeight(max(80, min(DETAILS_HEIGHT, room.height() - 490)))
        for frame in (*reversed(self.findChildren(QFrame)), self):
            if layout := frame.layout():
                layout.activate()
        height = self.heightForWidth(self.width())
        self.setFixedHeight(height if height > 0 else self.sizeHint().height())
        self.move(placed(QRect(QPoint(), self.size()), self._anchor, room))


def placed(popup: QRect, icon: QRect, room: QRect) -> QPoint:
    """On the side of the icon that has more room, and wholly on the screen."""
    below = icon.center().y() < room.center().y()
    y = icon.bottom() + GAP_PX if below else icon.top() - GAP_PX - popup.height()
    x = icon.center().x() - popup.width() // 2
    return QPoint(
        max(room.left(), min(x, room.right() + 1 - popup.width())),
        max(room.top(), min(y, room.bottom() + 1 - popup.height())),
    )


def _thirds(views: Sequence[FigureView]) -> QGridLayout:
    grid = QGridLayout()
    for place, (view, width) in enumerate(zip(views, (112, 96, 104), strict=True)):
        grid.addWidget(view, 0, place)
        grid.setColumnStretch(place, width)
    return grid
