"""Loads explanations for the pages."""

from tray_app.domain.scope import Scope
from tray_app.present.formats import Money
from tray_app.present.sessions.explanation_card import Card, CardWriter
from tray_app.service.features.explain import explain_scope
from tray_app.service.features.suggestions.stored import open_suggestion_ids
from tray_app.service.workspace import Workspace
from tray_app.ui.context import Context
from tray_app.ui.parts.explanation_card import ExplanationCard


def card_writer(workspace: Workspace) -> CardWriter:
    return CardWriter(
        money=Money(workspace.settings),
        job_names=workspace.job_names(),
        open_suggestions=open_suggestion_ids(workspace),
    )


class ScopeExplanation(ExplanationCard):
    """The card of a range and its filters. It has a queue of its own, so no table waits for it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.act)
        self._context = context
        self._asked: Scope | None = None

    def load(self, scope: Scope, *, has_calls: bool) -> None:
        # Another scope's sentences go at once: they would pass for this one's.
        if scope != self._asked and has_calls:
            self.show_waiting()
        self._asked = scope

        def explain(workspace: Workspace) -> Card | None:
            return card_writer(workspace).card(explain_scope(workspace, scope))

        def show(card: Card | None) -> None:
            if scope == self._asked:
                self.show_card(card)

        context = self._context
        context.queries.submit(self, explain, show, context.show_failure, replaces=True)
