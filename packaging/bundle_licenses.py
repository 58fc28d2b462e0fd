"""The packages that the app needs at run time, and their licence texts."""

import platform
import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

_LICENSE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE)(?!.*\.pyc?$)", re.IGNORECASE)


def runtime_distributions(root: Path) -> list[Distribution]:
    """The dependencies in pyproject.toml that apply to this system, and theirs in turn."""
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    pending = [(line, "") for line in project["dependencies"]]
    seen: set[tuple[str, str]] = set()
    while pending:
        line, asked_extra = pending.pop()
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate({"extra": asked_extra}):
            continue
        name = canonicalize_name(requirement.name)
        for extra in ("", *requirement.extras):
            if (name, extra) not in seen:
                seen.add((name, extra))
                pending += [(needed, extra) for needed in distribution(name).requires or ()]
    return [distribution(name) for name in sorted({name for name, _extra in seen})]


def notices(root: Path, distributions: Iterable[Distribution]) -> str:
    kept = root / "packaging" / "licenses"
    sections = [("Third-party software in Hermes Tray", (kept / "preface.txt").read_text("utf-8"))]
    sections.append((f"Python {platform.python_version()}", _python_license()))
    for package in distributions:
        sections.append((f"{package.name} {package.version}", "\n\n".join(_texts(package))))
    sections += [(path.stem, path.read_text("utf-8")) for path in sorted(kept.glob("*-*.txt"))]
    return "\n\n".join(f"{title}\n{'=' * 78}\n\n{text.strip()}\n" for title, text in sections)


def _texts(package: Distribution) -> Iterator[str]:
    if declared := package.metadata.get("License-Expression") or package.metadata.get("License"):
        yield f"Licence: {declared}"
    for file in package.files or ():
        if file.parts[0].endswith(".dist-info") and _LICENSE_FILE.match(file.name):
            yield Path(file.locate()).read_text("utf-8", "replace")


def _python_license() -> str:
    for folder in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for path in Path(folder).glob("LICENSE*.txt"):
            return path.read_text("utf-8", "replace")
    raise FileNotFoundError(f"The Python in {sys.base_prefix} has no LICENSE.txt")
