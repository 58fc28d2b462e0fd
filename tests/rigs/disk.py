"""Filling a disk."""

import contextlib


def fill(folder):
    """Returns the file whose removal makes room again."""
    ballast = folder / "ballast"
    with contextlib.suppress(OSError), ballast.open("wb", buffering=0) as file:
        for _ in range(100_000):
            file.write(bytes(4096))
    return ballast
