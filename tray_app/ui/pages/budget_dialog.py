"""Add a budget."""

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from tray_app.domain.budgets import SCOPES, TOKENS, USD
from tray_app.domain.i18n import _
from tray_app.present import wording
from tray_app.present.budgets import PERIOD_NAMES
from tray_app.service.features import budget_changes
from tray_app.ui.context import Context
from tray_app.ui.parts.dialog import TaskDialog
from tray_app.ui.parts.text import Label, drop_down


class BudgetDialog(TaskDialog):
    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(context, parent, _("Add a budget"), _("Save"))
        self.period = drop_down({period: _(name) for period, name in PERIOD_NAMES.items()})
        self.scope = drop_down(
            {"": _("All use"), **{scope: _(wording.DIMENSIONS[scope]) for scope in SCOPES}}
        )
        self.unit = drop_down({USD: _("US dollars"), TOKENS: _("Tokens")})
        self.target, self.amount = QLineEdit(), QLineEdit(placeholderText="10")
        form = QFormLayout()
        titles = (_("Period"), _("Amount"), _("Unit"), _("For"), _("Name"))
        for title, editor in zip(
            titles, (self.period, self.amount, self.unit, self.scope, self.target), strict=True
        ):
            form.addRow(title, editor)
        form.setRowVisible(self.target, False)
        self.scope.currentIndexChanged.connect(
            lambda place: form.setRowVisible(self.target, place > 0)
        )
        self.lay_out(
            form, Label(_("A budget warns at 80% and alerts at 100%."), "quiet small", wrap=True)
        )
        self.amount.setFocus()

    def proceed(self) -> None:
        period, scope, unit = (box.currentData() for box in (self.period, self.scope, self.unit))
        given = (period, scope, self.target.text(), unit, self.amount.text())
        self.start(
            lambda workspace: budget_changes.set_budget(workspace, *given),
            lambda _set: self.finish(""),
        )
