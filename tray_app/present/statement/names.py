"""Names as a stranger may see them: without the folders that lead to them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

from tray_app.present import wording

# From a path's start to its last separator. A model such as vendor/name is no path.
_FOLDERS = re.compile(r"(?<![\w.~])(?:[A-Za-z]:|~\w*|\.{1,2})?[/\\]\S.*[/\\]", re.ASCII)


def without_paths(text: str) -> str:
    """A local model is often named by its file, and a title or a job may quote one."""
    return _FOLDERS.sub(lambda found: "…" if found.start() else "", text)


def public_name(by: str, key: str, job_names: Mapping[str, str]) -> str:
    return without_paths(wording.key_name(by, key, job_names))


def told_apart(names: Iterable[str]) -> list[str]:
    """Namesakes are numbered, since what really tells them apart is their path."""
    listed = list(names)
    uses, taken = Counter(listed), set(listed)
    numbers: Counter[str] = Counter()

    def numbered(name: str) -> str:
        while True:
            numbers[name] += 1
            if (candidate := f"{name} ({numbers[name]})") not in taken:
                return candidate

    return [name if uses[name] == 1 else numbered(name) for name in listed]
