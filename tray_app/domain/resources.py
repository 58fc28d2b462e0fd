"""Where the bundled data lies: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled(*parts: str) -> Path:
    root = _PACKAGE / "data"
    return (root if root.is_dir() else _PACKAGE.parent).joinpath(*parts)
