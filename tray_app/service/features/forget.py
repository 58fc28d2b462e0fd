"""Forgetting a home or a host that the user no longer wants counted."""

import shutil
from pathlib import Path
from typing import NamedTuple

from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.hermes.homes import deleted_profiles, root_of
from tray_app.ledger import remotes
from tray_app.ledger.read import audit, sources
from tray_app.ledger.read.sources import AnyHome
from tray_app.ledger.write.forgetting import forget_homes
from tray_app.service.workspace import Workspace


class FormerSource(NamedTuple):
    """A home that is gone or no longer watched, or a host that is no longer followed."""

    host: str
    path: str
    tokens: int


def former_sources(workspace: Workspace) -> list[FormerSource]:
    db = workspace.ledger.db
    watched, followed = {str(home.path) for home in workspace.homes}, sources.remote_errors(db)
    tokens: dict[tuple[str, str], int] = {}
    for home in sources.all_homes(db):
        if home.host not in followed if home.host else home.path not in watched:
            place = (home.host, "" if home.host else home.path)
            tokens[place] = tokens.get(place, 0) + audit.tokens_listed_under(db, home.key)
    return [FormerSource(host, path, n) for (host, path), n in tokens.items() if n]


def forget_host(workspace: Workspace, name: str) -> int:
    """It is no longer followed either. Returns how many calls went."""
    with workspace.ledger.writing() as transaction:
        homes = [home.key for home in sources.all_homes(transaction.db) if home.host == name]
        if not (remotes.remove_remote(transaction, name) or (name and homes)):
            raise WrongInputError(_("There is no remote {name}.").format(name=name))
        return forget_homes(transaction, homes)


def forget_home(workspace: Workspace, name: str) -> int:
    """By its folder, which takes its profiles along, or by a profile's name."""
    homes = [home for home in sources.all_homes(workspace.ledger.db) if _is_meant(home, name)]
    watched = {str(home.path) for home in workspace.homes}
    former = [home for home in homes if home.path not in watched]
    if not homes:
        raise WrongInputError(_("The ledger has no home or profile {name}.").format(name=name))
    if not former:
        message = _(
            "{path} is still watched, and would be imported again. "
            "Delete that profile, or take it out of hermes.homes, first."
        )
        raise WrongInputError(message.format(path=homes[0].path))
    for deleted in deleted_profiles(workspace.roots):
        if any(home.path == str(deleted.path) for home in former):
            shutil.rmtree(deleted.linked_journal)
    with workspace.ledger.writing() as transaction:
        return forget_homes(transaction, [home.key for home in former])


def _is_meant(home: AnyHome, name: str) -> bool:
    folder, path = Path(name).expanduser().resolve(), Path(home.path)
    return not home.host and (name == home.profile or folder in (path, root_of(path)))
