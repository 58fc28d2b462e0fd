"""Sends a message to the user's own chat through `hermes send`."""

import re

from tray_app.domain.errors import TrayError, WrongInputError
from tray_app.domain.i18n import _
from tray_app.hermes.failure_reason import failure_reason
from tray_app.service.features.connection.connection import hermes_command
from tray_app.service.workspace import Workspace
from tray_app.system import settings

TIMEOUT_S = 60
# Hermes attaches the file that follows "MEDIA:", and chats act on mentions and links.
_ACTIVE = re.compile(r"(?<=media):|[@<>\[\]]", re.IGNORECASE)


def send_to_chat(workspace: Workspace, text: str) -> None:
    """Blocks until Hermes is done. The first home's sign-ins are used."""
    target = workspace.settings[settings.ALERT_CHAT]
    if not target:
        raise WrongInputError(_("Name a chat first, in the setting alerts.send_to."))
    if not workspace.homes:
        raise TrayError(_("There is no Hermes folder at {path}.").format(path=workspace.roots[0]))
    command = hermes_command(workspace)
    # Python on Windows would read its standard input in the local code page.
    command = command._replace(environment={**command.environment, "PYTHONIOENCODING": "utf-8"})
    words = ["send", f"--to={target}", "--file=-"]
    done = command.run(workspace.homes[0], words, TIMEOUT_S, _ACTIVE.sub(" ", text))
    if done.returncode:
        cause = failure_reason(done, command.environment)
        raise TrayError(_("Hermes could not send it ({cause}).").format(cause=cause))


def send_test(workspace: Workspace) -> None:
    send_to_chat(workspace, _("This is a test from Hermes Tray. Alerts will arrive here."))
