"""The calls that bridges keep waiting until the collector says whether they may start."""

import msgspec

from tray_app.service.background.schedule import Trigger
from tray_app.service.features import brake
from tray_app.service.workspace import Workspace
from tray_app.system.loopback import Listener, Message

KIND = "may_call"


class WaitingCalls:
    def __init__(self, workspace: Workspace, listener: Listener) -> None:
        self._workspace = workspace
        self._listener = listener
        self._waiting: dict[tuple[str, int], brake.Asked] = {}

    def hear(self, message: Message) -> list[Trigger]:
        """Returns what must happen for the answer: the call just finished has to count."""
        try:
            asked = self._waiting[message.sender] = brake.decode_question(message.body)
        except ValueError:
            return []
        return [Trigger.CATCH_UP if asked.is_new else Trigger.JOURNAL, Trigger.QUESTION]

    def answer(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for sender, asked in waiting.items():
            self._listener.reply(sender, msgspec.to_builtins(brake.answer(self._workspace, asked)))
