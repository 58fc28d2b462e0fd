"""Messages, questions and progress, on standard error."""

import sys

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.ledger.read import sources
from tray_app.present.formats import one_line
from tray_app.service.features import catching_up
from tray_app.service.ingestion import backlog
from tray_app.service.workspace import Workspace


def tell(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def confirm(question: str, given: bool) -> None:
    """`given` is the command's --yes."""
    if given:
        return
    if not sys.stdin.isatty():
        raise WrongInputError(_("This needs a confirmation; add --yes."))
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise KeyboardInterrupt


def catch_up(workspace: Workspace) -> None:
    """Bring the ledger up to date, and say so if it is not."""
    has_shown_progress = False

    def show(progress: backlog.Progress) -> None:
        nonlocal has_shown_progress
        text = _("Importing history: {share}").format(share=f"{progress.share:.0%}")
        if sys.stderr.isatty():
            print(f"\r{text} ({one_line(progress.profile)})", end="", file=sys.stderr, flush=True)
        elif not has_shown_progress:
            tell(text)
        has_shown_progress = True

    if not catching_up.catch_up(workspace, show):
        tell(_("Another process is still importing; these figures are not complete yet."))
    if has_shown_progress and sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr)
    if sources.remote_errors(workspace.ledger.db):
        # Loads all of ingestion, which a ledger without remotes need not wait for.
        from tray_app.service.features.remotes.hosts import pull_unless_followed

        pull_unless_followed(workspace)
    for profile in backlog.stale_profiles(workspace):
        tell(_("The latest figures of {names} cannot be read just now.").format(names=profile))
