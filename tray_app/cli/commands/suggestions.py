"""`suggestions`: findings and their life cycle."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.suggestions.suggestion import DISMISSED, DONE, OPEN
from tray_app.present.formats import Money
from tray_app.present.suggestions import cards
from tray_app.present.table import Figure
from tray_app.service.features.suggestions.stored import (
    decide,
    refresh_suggestions,
    stored_suggestions,
)
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace

DECISIONS = {"done": DONE, "dismiss": DISMISSED, "reopen": OPEN}


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("verb", nargs="?", choices=[*DECISIONS, "refresh", "evaluate"])
    parser.add_argument("id", nargs="?", metavar="ID")
    parser.add_argument("--ai", action="store_true", help=_("with refresh: ask your model too"))
    parser.add_argument(
        "--preview", action="store_true", help=_("with --ai: only show what is sent")
    )
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    verb = arguments.verb
    if (verb in DECISIONS) != bool(arguments.id):
        raise WrongInputError(_("An ID goes with done, dismiss and reopen."))
    if (arguments.ai and verb != "refresh") or (arguments.preview and not arguments.ai):
        raise WrongInputError(_("Use “suggestions refresh --ai”, with or without --preview."))
    if verb == "evaluate" or arguments.ai:
        # Loads numpy and the rate table, which listing suggestions need not wait for.
        from tray_app.cli import ai_suggestions

        if verb == "evaluate":
            ai_suggestions.evaluate(workspace, as_json=arguments.json)
            return
        if arguments.preview:
            ai_suggestions.preview(workspace)
            return
        ai_suggestions.refresh(workspace)
    else:
        messages.catch_up(workspace)
        refresh_suggestions(workspace)
    if arguments.id:
        decide(workspace, arguments.id, DECISIONS[verb])
        refresh_suggestions(workspace)
    if verb:
        wake_others(workspace)
    _show(workspace, arguments.json)


def _show(workspace: Workspace, as_json: bool) -> None:
    suggestions, money = stored_suggestions(workspace), Money(workspace.settings)
    if as_json:
        terminal.print_json(cards.suggestions_document(suggestions, money))
        return
    print(cards.headline_text(suggestions.headline, money))
    for card in cards.cards(suggestions, money):
        suggestion, words = card.suggestion, card.words
        state = card.outcome or (_("dismissed") if suggestion.status == DISMISSED else card.saving)
        print(f"\n{suggestion.id}  {words.title} · {state}")
        if suggestion.status == OPEN:
            parts = (
                (_("Evidence"), words.evidence),
                (_("Saving"), card.method),
                (_("Risk"), words.risk),
            )
            terminal.print_figures(Figure(label="  " + label, text=text) for label, text in parts)
            print(*(f"    {line}" for line in words.plan.splitlines()), sep="\n")
    if footer := cards.analysis_footer(suggestions, money):
        print(f"\n{footer}")
