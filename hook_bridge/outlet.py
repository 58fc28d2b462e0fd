"""The bridge's folder in one Hermes home: its journal, the app's address and the user's choice."""

from __future__ import annotations

import hashlib
import os
import socket
from contextlib import suppress
from functools import cached_property
from typing import Any

from .journal import Journal, encode

SECRET_BYTES = 32


def data_folder(home: str) -> str:
    return os.path.join(home, "plugin-data", "hermes-tray")


def read_endpoint(folder: str) -> tuple[int, bytes] | None:
    """The port and the token of the collector that last listened."""
    try:
        with open(os.path.join(folder, "endpoint"), "rb", buffering=0) as file:
            port, token = file.read(256).split()
        return (int(port), token) if 0 < int(port) < 2**16 else None
    except (OSError, ValueError):
        return None


def root_of(home: str) -> str | None:
    """Of a named profile."""
    root, folder = os.path.split(os.path.dirname(os.path.abspath(home)))
    return root if folder == "profiles" else None


def _link_folder(home: str) -> str | None:
    """Where the root keeps a named profile's journals."""
    root, profile = root_of(home), os.path.basename(os.path.abspath(home))
    return root and os.path.join(data_folder(root), "profile-journals", profile)


class Outlet:
    def __init__(self, home: str) -> None:
        self._folder = data_folder(home)
        os.makedirs(self._folder, 0o700, exist_ok=True)
        self.journal = Journal(os.path.join(self._folder, "journal"), _link_folder(home))

    def notify(self, event: dict[str, Any]) -> None:
        """Send a live event if the app listens. Losing one changes no total."""
        if endpoint := read_endpoint(self._folder):
            port, token = endpoint
            with suppress(OSError, ValueError):
                self._socket.sendto(token + b" " + encode(event).encode(), ("127.0.0.1", port))

    def fingerprint(self, text: str) -> str:
        data = text.encode("utf-8", "replace")
        return hashlib.blake2b(data, key=self._secret, digest_size=6).hexdigest()

    def wants_stream_timing(self) -> bool:
        return os.path.exists(os.path.join(self._folder, "stream-timing"))

    @cached_property
    def _socket(self) -> socket.socket:
        sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        sender.setblocking(False)
        return sender

    @cached_property
    def _secret(self) -> bytes:
        """Keys the fingerprints, so that a ledger alone cannot confirm a guess at a prompt."""
        path = os.path.join(self._folder, "secret")
        fresh = os.urandom(SECRET_BYTES)
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # Processes that race all append, and all then read the first one's bytes.
            if file.tell() < SECRET_BYTES:
                file.write(fresh)
            file.seek(0)
            return file.read(SECRET_BYTES)
