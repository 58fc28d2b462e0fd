"""The Tokens page: what to change, beside where the money goes."""

from collections.abc import Sequence

from PySide6.QtCore import QSettings
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame

from tray_app.domain.i18n import _
from tray_app.present import tokens
from tray_app.present.formats import Money
from tray_app.present.suggestions import cards
from tray_app.present.tokens import ShareLine
from tray_app.service.features.suggestions.stored import refresh_suggestions, stored_suggestions
from tray_app.service.features.tokens.breakdown import breakdown
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.suggestion_list import SuggestionList
from tray_app.ui.parts.layout import column, panel, refill, row, scrolled
from tray_app.ui.parts.sparklines import Meter
from tray_app.ui.parts.text import ElidedLabel, Label
from tray_app.ui.window.page import Page
from tray_app.ui.window.range_bar import RangeBar

Shares = tuple[bool, Sequence[ShareLine], Sequence[ShareLine]]


class TokensPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.shares: Shares | None = None
        self._is_detecting = False
        self.range = RangeBar(context, memory, "tokens", "7d")
        self.headline = Label(look="large", wrap=True)
        self.suggestions = SuggestionList(context, self)
        self._lines = column(gap=5)
        both = row(scrolled(self.suggestions), scrolled(panel(self._lines, margins=(4, 0))), gap=16)
        both.setStretch(0, 6)
        both.setStretch(1, 5)
        heading = row(self.headline, self.range)
        heading.setStretch(0, 1)
        self.lay_out(heading, both)
        self.range.changed.connect(self.refresh)

    def refresh(self) -> None:
        days = self.range.days

        def content(workspace: Workspace) -> Shares:
            result, money = breakdown(workspace, days), Money(workspace.settings)
            lines = tokens.share_lines(result, money), tokens.miss_lines(result, money)
            return bool(result.total.cost_nano), *lines

        self._load_advice()
        self.load(content, self._show_and_detect)

    def _show_and_detect(self, shares: Shares) -> None:
        """In this order, so that the two do not both work out today's attribution."""
        self._show_shares(shares)
        if not self._is_detecting:
            self._is_detecting = True
            self.context.tasks.submit(
                self, refresh_suggestions, self._detected, self.fail, is_slow=True
            )

    def _detected(self, _nothing: None) -> None:
        self._is_detecting = False
        self._load_advice()

    def _load_advice(self) -> None:
        def content(workspace: Workspace) -> tuple[str, Sequence[cards.Card], str]:
            advice, money = stored_suggestions(workspace), Money(workspace.settings)
            headline = cards.headline_text(advice.headline, money)
            return (
                headline,
                cards.cards(advice, money),
                cards.analysis_footer(advice, money),
            )

        def show(advice: tuple[str, Sequence[cards.Card], str]) -> None:
            self.headline.show_text(advice[0])
            self.suggestions.show_cards(*advice[1:])

        self.context.queries.submit(self.suggestions, content, show, self.fail, replaces=True)

    def _show_shares(self, shares: Shares) -> None:
        if shares == self.shares:
            return
        self.shares = in_cash, lines, misses = shares
        title = Label(_("Where the money goes") if in_cash else _("Where the tokens go"), "strong")
        if lines:
            badge = Label(_("totals exact, split estimated"), "badge")
            parts = [panel(column(title, row(badge, None), gap=4))]
            parts += map(self._line, lines)
        else:
            parts = [title, Label(_("No calls in this range."), "quiet")]
        if misses:
            parts += [panel(row(Label(_("Why the cache missed"), "strong")), margins=(0, 4))]
            parts += map(self._line, misses)
        refill(self._lines, *parts, None)

    def _line(self, line: ShareLine) -> QFrame:
        is_detail = line.fill is None
        name = ElidedLabel(look="quiet small" if is_detail else "")
        name.show_text(line.name, line.hint or line.name)
        amount = Label(line.text, "quiet small" if is_detail else "quiet")
        layout = column(row(name, None, amount), gap=2)
        if line.fill is not None:
            bar = Meter(self.context.theme, line.name, 8)
            bar.show_share(
                line.fill, QColor(line.colour), has_track=False, is_hatched=line.is_hatched
            )
            layout.addWidget(bar)
        return panel(layout)
