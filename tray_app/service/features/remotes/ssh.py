"""One run of the user's ssh, as lines. No wait in it is without a time-out."""

import queue
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress

import psutil

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.ledger.remotes import Remote
from tray_app.service.features.remotes.wire import MAX_LINE_BYTES
from tray_app.system.programs import NO_CONSOLE, child_environment, split_command

OPTIONS = ("BatchMode=yes", "ConnectTimeout=5", "ServerAliveInterval=5", "ServerAliveCountMax=2")
SILENCE_S = 20
"""The feed sends a line every few seconds, even with nothing to say."""
EXIT_S = 5
CHUNK_BYTES, CHUNKS_AHEAD = 2**16, 64


class Ssh:
    def __init__(self, remote: Remote, command: str, environment: Mapping[str, str]) -> None:
        options = [word for option in OPTIONS for word in ("-o", option)]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (until `close`)
        self._process = subprocess.Popen(
            [*split_command(remote.ssh), "-T", *options, "--", remote.target, command],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=child_environment(environment),
            creationflags=NO_CONSOLE,
        )
        self._chunks: queue.Queue[bytes] = queue.Queue(CHUNKS_AHEAD)
        self._is_closed = False
        # On Windows, a pipe cannot be read with a time-out.
        threading.Thread(target=self._pump, name="ssh", daemon=True).start()

    def lines(self, until: float) -> Iterator[bytes]:
        """`until` is on the monotonic clock. A line that a break cut short is dropped."""
        pending = bytearray()
        while chunk := self._next_chunk(until):
            *ends, start = chunk.split(b"\n")
            for end in ends:
                yield bytes(pending + end)
                pending.clear()
            pending += start
            if len(pending) > MAX_LINE_BYTES:
                raise TrayError(_("The remote sent data that this release cannot read."))

    def has_succeeded(self) -> bool:
        try:
            return self._process.wait(EXIT_S) == 0
        except subprocess.TimeoutExpired:
            return False

    def last_words(self) -> str:
        self._errors.seek(0)
        return self._errors.read()[-2000:].decode("utf-8", "replace").strip().rpartition("\n")[2]

    def kill(self) -> None:
        """With its children, such as a proxy command, which would keep the pipe open."""
        if self._process.poll() is None:
            with suppress(psutil.Error):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    child.kill()
            self._process.kill()

    def close(self) -> None:
        self._is_closed = True
        self.kill()
        self.has_succeeded()
        self._errors.close()
        with suppress(queue.Empty):
            while True:
                self._chunks.get_nowait()

    def _next_chunk(self, until: float) -> bytes:
        left_s = until - time.monotonic()
        with suppress(queue.Empty):
            if left_s > 0:
                return self._chunks.get(timeout=min(SILENCE_S, left_s))
        if left_s < SILENCE_S:
            raise TrayError(_("The remote took too long. What has arrived is kept."))
        silence = _("The remote said nothing for {n} seconds.").format(n=SILENCE_S)
        raise TrayError(f"{silence} {self.last_words()}".strip())

    def _pump(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(OSError):
            while not self._is_closed and (chunk := pipe.read(CHUNK_BYTES)):
                self._chunks.put(chunk)
        self._chunks.put(b"")
