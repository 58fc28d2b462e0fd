"""The stored suggestions, and the user's decisions on them."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.suggestions.suggestion import DONE, OPEN, PerSession, Suggestion
from tray_app.domain.totals import Totals
from tray_app.domain.usage import ANALYSIS
from tray_app.ledger import suggestions
from tray_app.ledger.read import prompts, reports
from tray_app.service.workspace import Workspace

OBSERVED_FOR_S = 30 * 86_400


class Headline(NamedTuple):
    """Savings that overlap are counted once."""

    sessions: int = 0
    saving_tokens: int = 0
    saving_nano: int = 0
    top: Suggestion | None = None


class Suggestions(NamedTuple):
    headline: Headline
    suggestions: Sequence[Suggestion]
    later: Mapping[str, PerSession]
    """The sessions since each one that is done."""
    analysis: Totals
    """What AI suggestions have used this month."""
    job_names: Mapping[str, str]


def headline(workspace: Workspace) -> Headline:
    still_open = [one for one in suggestions.stored(workspace.ledger.db) if one.status == OPEN]
    top = max(still_open, key=lambda one: one.rank, default=None)
    sessions, tokens, nano = json.loads(workspace.ledger.meta("advice") or "[0, 0, 0]")
    if top is None:
        return Headline(sessions)
    # An AI's saving is not replayed and may overlap any other, so it is never added.
    return Headline(sessions, max(tokens, top.saving_tokens), max(nano, top.saving_nano), top)


def refresh_suggestions(workspace: Workspace) -> None:
    """Does nothing if the ledger, the day and the user's decisions are as they were."""
    if workspace.ledger.meta("advice_basis") != (basis := workspace.ledger_stamp()):
        from tray_app.service.features.suggestions.detect import detect

        detect(workspace, basis)


def stored_suggestions(workspace: Workspace) -> Suggestions:
    with workspace.ledger.reading() as db:
        ranked = sorted(suggestions.stored(db), key=lambda one: one.rank, reverse=True)
        later = {
            one.fingerprint: prompts.recorded_after(
                db, one.decided_at, one.decided_at + OBSERVED_FOR_S
            )
            for one in ranked
            if one.status == DONE
        }
        used = reports.grouped(db, "purpose", workspace.days("month"), [ANALYSIS])
        analysis = used[0].totals if used else Totals()
        return Suggestions(headline(workspace), ranked, later, analysis, workspace.job_names())


def decide(workspace: Workspace, name: str, status: str) -> None:
    """`name` is a suggestion's id or its fingerprint."""
    with workspace.ledger.writing() as transaction:
        known = [
            one for one in suggestions.stored(transaction.db) if name in (one.id, one.fingerprint)
        ]
        if not known:
            raise WrongInputError(_("There is no suggestion {id}.").format(id=name))
        suggestions.decide(transaction, known[0].fingerprint, status, workspace.now())
        transaction.set_meta("advice_basis", None)
