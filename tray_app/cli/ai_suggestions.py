"""The parts of `suggestions` that involve the user's model."""

from tray_app.cli import messages, terminal
from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.present.documents import document
from tray_app.present.suggestions import cards
from tray_app.service.features.suggestions import ai
from tray_app.service.features.suggestions.stored import refresh_suggestions
from tray_app.service.workspace import Workspace


def preview(workspace: Workspace) -> None:
    messages.catch_up(workspace)
    refresh_suggestions(workspace)
    terminal.print_json(document(**ai.material(workspace).document()))


def refresh(workspace: Workspace) -> None:
    messages.catch_up(workspace)
    refresh_suggestions(workspace)
    messages.tell(cards.verdicts_text(ai.refresh_with_ai(workspace, ai.material(workspace))))


def evaluate(workspace: Workspace, *, as_json: bool) -> None:
    results = ai.examine_model(workspace)
    if as_json:
        listed = [
            {
                "quality": quality,
                "score": verdict.score,
                "refuted": verdict.refuted,
                "shown": verdict.is_shown,
            }
            for quality, verdict in results
        ]
        terminal.print_json(document(examples=listed))
    else:
        terminal.print_table(cards.examination_table(results))
    if any(verdict.is_shown != (quality == "strong") for quality, verdict in results):
        raise TrayError(_("Your model misjudged some of the examples."))
