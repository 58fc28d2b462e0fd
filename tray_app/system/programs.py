"""Starting other programs from the app."""

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping

NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def child_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """A frozen app puts its own libraries first, which another program must not load."""
    merged = {**os.environ, **environment}
    if getattr(sys, "frozen", False) and "LD_LIBRARY_PATH" in merged:
        merged["LD_LIBRARY_PATH"] = merged.pop("LD_LIBRARY_PATH_ORIG", "")
    return merged


def split_command(text: str) -> list[str]:
    """Into words, as a shell would, with no shell and so no expansion."""
    if sys.platform == "win32":
        return [word.strip('"') for word in shlex.split(text, posix=False)]
    return shlex.split(text)
