"""What the tray and the window's process say to each other, and the pipes that carry it."""

import pickle
import threading
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO

from PySide6.QtCore import QObject, Signal

from tray_app.present.actions import Action
from tray_app.service.features.meter.reading import Reading


@dataclass(frozen=True)
class NewReading:
    reading: Reading
    has_tray: bool


@dataclass(frozen=True)
class WindowIdle:
    """The window is closed, and its work is finished."""

    actions_heard: int
    """Fewer than the tray has sent, if one that opens the window is still on its way."""
    copied_text: str = ""
    """On X11, copied text is lost with the process that copied it."""


Message = Action | NewReading | WindowIdle


class Link(QObject):
    """Neither side waits for the other. Only these two hold the pipes, so pickle is safe."""

    heard = Signal(object)
    ended = Signal()

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        super().__init__()
        self._incoming, self._outgoing = incoming, outgoing
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()

    @property
    def unsent(self) -> int:
        return self._outbox.qsize()

    def start(self) -> None:
        for work in (self._read, self._write):
            threading.Thread(target=work, name="window link", daemon=True).start()

    def send(self, message: Message) -> None:
        self._outbox.put(pickle.dumps(message))

    def close(self) -> None:
        """The other side hears what was sent so far, and then the end."""
        self._outbox.put(None)

    def _read(self) -> None:
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError), self._incoming:
                while True:
                    self.heard.emit(pickle.load(self._incoming))
        finally:
            self.close()
            self.ended.emit()

    def _write(self) -> None:
        with suppress(OSError), self._outgoing:
            while message := self._outbox.get():
                self._outgoing.write(message)
                self._outgoing.flush()
