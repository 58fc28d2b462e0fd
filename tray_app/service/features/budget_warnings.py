"""What a hard limit will not do, to be said when it is set."""

from collections.abc import Iterator

from tray_app.domain.budgets import USD, Budget
from tray_app.domain.days import DayRange
from tray_app.domain.entry import Flag
from tray_app.domain.holds import Question
from tray_app.domain.i18n import _
from tray_app.ledger.remotes import remotes
from tray_app.service.features.budgets import scope_totals
from tray_app.service.features.connection.unstoppable import unstoppable
from tray_app.service.workspace import Workspace


def limit_warnings(workspace: Workspace, budget: Budget) -> list[str]:
    """Nothing for a budget that only warns."""
    if not budget.stops:
        return []
    warnings = [
        gap.sentence
        for gap in unstoppable(workspace)
        if budget.scope != "profile"
        or Question(session_id="", profile=gap.home.profile).is_under(budget)
    ]
    warnings += _about_use(workspace, budget)
    if names := [remote.name for remote in remotes(workspace.ledger.db)]:
        text = _("A hard limit holds on this machine only. Set one on {names} too.")
        warnings.append(text.format(names=", ".join(names)))
    return warnings


def _about_use(workspace: Workspace, budget: Budget) -> Iterator[str]:
    if budget.scope and not scope_totals(workspace, budget, DayRange()).flags:
        yield _("No recorded call matches “{name}” yet.").format(name=budget.target)
    lately = scope_totals(workspace, budget, workspace.days("30d"))
    if budget.unit == USD and lately.unpriced_tokens:
        yield _(
            "Some use in this scope has no price, and a limit in dollars cannot hold it. "
            "Set its price, or a limit in tokens."
        )
    if budget.unit == USD and lately.flags & (Flag.PLAN | Flag.LOCAL):
        yield _("Use of a plan or a local model costs no cash, and does not count towards it.")
    if lately.calls_without_usage:
        yield _("Some calls in this scope report no usage, and no limit can count them.")
