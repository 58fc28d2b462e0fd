"""A checksum of the code that stored figures come from."""

import marshal
import pkgutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def code_stamp(package: str, folder: Path) -> str:
    """Changes with any module in `folder` or below. None of them is imported."""
    checksum = 0
    sources = (path.read_bytes() for path in sorted(folder.rglob("*.py")))
    for code in sources if (folder / "__init__.py").exists() else _compiled(package, folder):
        checksum = zlib.crc32(code, checksum)
    return f"{checksum:08x}"


def _compiled(package: str, folder: Path) -> Iterator[bytes]:
    """A frozen app has its modules in an archive, and no source."""
    for module in sorted(pkgutil.iter_modules([str(folder)]), key=lambda module: module.name):
        name = f"{package}.{module.name}"
        finder: Any = module.module_finder
        # Later formats depend on reference counts, and so differ between runs.
        yield marshal.dumps(finder.find_spec(name).loader.get_code(name), 2)
        if module.ispkg:
            yield from _compiled(name, folder / module.name)
