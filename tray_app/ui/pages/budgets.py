"""The Budgets page: budgets, quotas and the list of alerts."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QTabWidget, QWidget

from tray_app.domain.budgets import Budget, BudgetUse
from tray_app.domain.i18n import _
from tray_app.ledger.quotas import stored_quotas
from tray_app.present.actions import OpenSession
from tray_app.present.alerts import alerts_table
from tray_app.present.budgets import budget_name, budget_use_text, budget_use_tone, forecast_figure
from tray_app.present.formats import Money
from tray_app.present.quotas import problem_lines, quotas_table
from tray_app.present.table import WARNING, Figure, Row, Table
from tray_app.service.features import budget_changes, budgets
from tray_app.service.features.alerts import stored
from tray_app.service.features.alerts.stored import SessionAlert
from tray_app.service.features.limits import provider_limits
from tray_app.service.features.quotas import asking, refresh_quotas
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.pages.budget_dialog import BudgetDialog
from tray_app.ui.pages.page import Page
from tray_app.ui.parts.layout import column, panel, refill, row, scrolled
from tray_app.ui.parts.sparklines import Meter
from tray_app.ui.parts.table_view import TableView
from tray_app.ui.parts.text import Button, ElidedLabel, Label, named


class BudgetLine(NamedTuple):
    use: BudgetUse
    name: str
    text: str


class Content(NamedTuple):
    budget_uses: Sequence[BudgetLine]
    forecast: Figure
    alerts: Table
    quotas: Table
    quota_problems: Sequence[str]


class BudgetsPage(Page):
    def __init__(self, context: Context, memory: QSettings) -> None:
        super().__init__(context, memory)
        self.budget_uses: Sequence[BudgetLine] | None = None
        self._list, self._forecast = column(gap=6), Label(look="quiet", wrap=True)
        self._area = scrolled(panel(self._list))
        self.alerts, self.quotas = (
            TableView(context.theme, name) for name in (_("Alerts"), _("Quota"))
        )
        tabs = named(QTabWidget(), _("Alerts"))
        tabs.addTab(self.alerts, _("Alerts"))
        self.quota_problems = Label(wrap=True)
        ask = Button(_("Ask now"), lambda: self.perform(refresh_quotas, is_slow=True), "link")
        ask.setEnabled(not context.workspace.is_demo)
        below = column(self.quota_problems, row(None, ask))
        tabs.addTab(panel(column(self.quotas, below)), _("Plan quota"))
        add = Button(_("Add a budget") + "…", lambda: BudgetDialog(context, self).open(), "primary")
        self.lay_out(row(Label(_("Budgets"), "large"), None, add), self._area, self._forecast, tabs)
        self.alerts.chosen.connect(self._alert_chosen)

    def refresh(self) -> None:
        def content(workspace: Workspace) -> Content:
            money, now, today = Money(workspace.settings), workspace.now(), workspace.today
            budget_uses, jobs = budgets.budget_uses(workspace), workspace.job_names()
            quotas, state = stored_quotas(workspace.ledger.db), asking(workspace)
            return Content(
                [
                    BudgetLine(s, budget_name(s.budget, jobs), budget_use_text(s, money))
                    for s in budget_uses
                ],
                forecast_figure(budgets.month_forecast(workspace), budget_uses, money),
                alerts_table(stored.list_alerts(workspace), money, now, today),
                quotas_table(provider_limits(workspace), quotas, state, money, now, today),
                problem_lines(state),
            )

        self.load(content, self._show)

    def _show(self, content: Content) -> None:
        if content.budget_uses != self.budget_uses:
            self.budget_uses = content.budget_uses
            none = Label(
                _("No budget is set.") + " " + _("A budget warns at 80% and alerts at 100%."),
                "quiet",
                wrap=True,
            )
            cards = [self._card(line) for line in content.budget_uses] or [
                panel(row(none), "card", (14, 18))
            ]
            refill(self._list, *cards, None)
            self._area.setFixedHeight(sum(card.sizeHint().height() + 7 for card in cards[:4]))
        forecast = content.forecast
        self._forecast.setText(f"{forecast.label}: {forecast.text}. {forecast.hint}")
        self.alerts.show_table(content.alerts)
        self.quotas.show_table(content.quotas)
        self.quota_problems.show_text("\n".join(content.quota_problems), tone=WARNING)
        self.quota_problems.setVisible(bool(content.quota_problems))

    def _card(self, line: BudgetLine) -> QWidget:
        use, name = line.use, line.name
        tone = budget_use_tone(use)
        used, bar = Label(), Meter(self.context.theme, name, 6)
        used.show_text(f"▲ {line.text}" if tone else line.text, tone=tone)
        bar.show_share(use.share or 0, self.context.theme.tone(tone or "accent"))
        remove = Button(_("Remove"), partial(self._remove, use.budget), "link")
        return panel(
            column(row(ElidedLabel(name, "strong"), None, used, remove), bar), "card", (14, 11)
        )

    def _remove(self, budget: Budget) -> None:
        self.perform(
            lambda workspace: budget_changes.remove_budget(
                workspace, budget.period, budget.scope, budget.target
            ),
            is_slow=False,
        )

    def _alert_chosen(self, chosen: Row, place: int) -> None:
        assert isinstance(chosen.key, SessionAlert)
        alert, session = chosen.key.alert, chosen.key.session
        if self.alerts.table.columns[place].is_badge:
            hours = 0 if alert.snoozed_until > self.context.workspace.now() else stored.SNOOZE_HOURS
            self.perform(lambda workspace: stored.snooze(workspace, alert.id, hours), is_slow=False)
        elif session:
            self.context.act(OpenSession(session.key))
