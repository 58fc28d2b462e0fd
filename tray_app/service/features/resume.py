"""The command that reopens a conversation in a terminal on this machine."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.hermes.homes import DEFAULT_PROFILE, default_roots, root_of
from tray_app.ledger.read.agents import home_path
from tray_app.ledger.remotes import remotes
from tray_app.service.workspace import Workspace
from tray_app.system.programs import split_command


def resume_command(workspace: Workspace, session: Session, platform: str = sys.platform) -> str:
    """For PowerShell on Windows, and for a POSIX shell elsewhere."""
    # The profile is always named: without it, Hermes takes whichever was last made active.
    words = ["hermes", "-p", session.profile or DEFAULT_PROFILE, "--resume", session.session_id]
    root = root_of(Path(home_path(workspace.ledger.db, session.key)))
    if session.host:
        words, own_home = _through_ssh(workspace, session.host, root, words), ""
    else:
        usual = default_roots(
            {k: v for k, v in workspace.environment.items() if k != "HERMES_HOME"}
        )
        own_home = "" if root in [path.resolve() for path in usual] else str(root)
    if platform == "win32":
        command = _for_powershell(words, own_home)
    else:
        command = shlex.join(["env", f"HERMES_HOME={own_home}", *words] if own_home else words)
    # A terminal acts on a pasted control character, in quotes or not.
    if re.search(r"[\x00-\x1f\x7f-\x9f]", command):
        raise WrongInputError(_("This session's id or folder cannot be typed in a terminal."))
    return command


def _through_ssh(workspace: Workspace, host: str, root: Path, words: list[str]) -> list[str]:
    remote = next((one for one in remotes(workspace.ledger.db) if one.name == host), None)
    if remote is None:
        raise WrongInputError(_("{host} is no longer a remote.").format(host=host))
    if root.name != ".hermes":
        words = ["env", f"HERMES_HOME={root.as_posix()}", *words]
    # Only a login shell has ~/.local/bin, where Hermes installs itself, on its path.
    there = f"$SHELL -lc {shlex.quote(shlex.join(words))}"
    return [*split_command(remote.ssh), "-t", "--", remote.target, there]


def _for_powershell(words: Sequence[str], own_home: str) -> str:
    plain = r"-[a-z]|--[a-z]+|[A-Za-z][\w.-]*"
    line = " ".join(word if re.fullmatch(plain, word) else _quoted(word) for word in words)
    line = f"& {line}" if line.startswith("'") else line
    return f"$env:HERMES_HOME = {_quoted(own_home)}; {line}" if own_home else line


def _quoted(word: str) -> str:
    """PowerShell also ends a string at a curly quote."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
