"""Adding and removing remotes, and keeping a follower running for each."""

import re
import threading
from collections.abc import Callable
from contextlib import closing

from tray_app.domain.activity import Activity
from tray_app.domain.errors import TrayError, WrongInputError
from tray_app.domain.i18n import _
from tray_app.ledger import remotes
from tray_app.ledger.remotes import Remote
from tray_app.service.features.remotes.follower import Follower
from tray_app.service.workspace import Workspace
from tray_app.system.lock import ProcessLock
from tray_app.system.programs import split_command

# A shell that ssh starts for a command often lacks the folder that uv and pipx install into.
DEFAULT_PROGRAM = 'env PATH="$PATH:$HOME/.local/bin" hermes-tray'
FIRST_PULL_S, COMMAND_PULL_S = 3600, 45


def add_remote(workspace: Workspace, remote: Remote) -> None:
    """It is kept only if it answers."""
    if not re.fullmatch(r"\w[\w.-]{0,63}", remote.name) or remote.name == "local":
        raise WrongInputError(
            _("A remote's name is letters, digits, dots and dashes, and not “local”.")
        )
    if not re.fullmatch(r"[^\s-]\S*", remote.target) or not split_command(remote.ssh):
        raise WrongInputError(_("“{value}” is not an ssh target.").format(value=remote.target))
    with workspace.ledger.writing() as transaction:
        for other in remotes.remotes(transaction.db):
            if other.name == remote.name or other.way_there == remote.way_there:
                raise WrongInputError(
                    _("That remote is already there as {name}.").format(name=other.name)
                )
        remotes.save_remote(transaction, remote)
    if problem := Follower(workspace, remote.name, lambda: None).pull(FIRST_PULL_S):
        remove_remote(workspace, remote.name)
        raise TrayError(problem)


def remove_remote(workspace: Workspace, name: str) -> None:
    """Its calls stay in the ledger."""
    with workspace.ledger.writing() as transaction:
        if not remotes.remove_remote(transaction, name):
            raise WrongInputError(_("There is no remote {name}.").format(name=name))


def pull_unless_followed(workspace: Workspace) -> None:
    """A running collector follows the remotes itself."""
    lock = ProcessLock(workspace.paths.collector_lock)
    if not lock.acquire():
        return
    lock.release()

    def pull(name: str) -> None:
        with closing(workspace.another()) as own:
            Follower(own, name, lambda: None).pull(COMMAND_PULL_S)

    threads = [
        threading.Thread(target=pull, args=[r.name], daemon=True)
        for r in remotes.remotes(workspace.ledger.db)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Followers:
    def __init__(self, workspace: Workspace, on_change: Callable[[], None]) -> None:
        self._workspace = workspace
        self._on_change = on_change
        self._running: dict[str, Follower] = {}

    def follow_all(self) -> None:
        self._follow({remote.name for remote in remotes.remotes(self._workspace.ledger.db)})

    def close(self) -> None:
        self._follow(set())

    def _follow(self, names: set[str]) -> None:
        for name in self._running.keys() - names:
            self._running.pop(name).stop()
        for name in names - self._running.keys():
            follower = self._running[name] = Follower(
                self._workspace.another(), name, self._on_change
            )
            threading.Thread(target=follower.run, name=f"remote {name}", daemon=True).start()

    def activities(self) -> dict[str, Activity]:
        return {s: a for follower in self._running.values() for s, a in follower.activities.items()}
