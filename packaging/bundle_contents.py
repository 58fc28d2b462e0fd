"""What goes into the frozen app, and what stays out."""

import re
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution
from pathlib import Path

DATA_FOLDERS = ("assets", "hook_bridge", "rates")
EXCLUDED_MODULES = [
    *("tkinter", "setuptools", "pkg_resources", "pydoc_data"),
    *("PySide6.QtNetwork", "PySide6.QtQml", "PySide6.QtQuick"),
    *("PySide6.QtTest", "PySide6.QtUiTools"),
    # Linux distributions do not agree on the names of the libraries behind these.
    *("bz2", "_bz2", "readline", "curses", "_curses"),
]

# PyInstaller's hooks copy Qt's plugins, and what those link to, whatever is excluded.
_UNUSED_LOCALE = re.compile(r"babel/locale-data/(?!(root|en|zh)\.dat$).*\.dat$")
_UNUSED_QT = re.compile(
    r"Qt6?(Network|Qml|Quick|Pdf|VirtualKeyboard|EglF[sS]|Test|WlShell|WaylandCompositor)"
    r"|opengl32sw|/translations/(?!qtbase_zh_CN)"
    r"|/plugins/(tls|networkinformation|egldeviceintegrations|generic)/"
    r"|/plugins/imageformats/(?!(lib)?q(svg|ico)\.)"
    r"|/(lib)?q(gtk3|eglfs|linuxfb|vnc|vkkhrdisplay|minimal|minimalegl|direct2d)\."
    r"|qtvirtualkeyboardplugin|wl-shell-plugin"
)
_PART_OF_WINDOWS = re.compile(
    r"(ucrtbase|api-ms-win-.*|icu(uc|dt)\d*|mscms|bcrypt.*)\.dll", re.IGNORECASE
)
# The system's own copies match its drivers, fonts and certificates, and get its security updates.
_PART_OF_LINUX = re.compile(r"(/usr)?/lib(64|/\w+-linux-gnu)/(?!(lib)?python)")


def app_modules(root: Path) -> list[str]:
    """Commands are imported by name, which PyInstaller cannot follow."""
    paths = (path.relative_to(root).with_suffix("") for path in root.glob("tray_app/**/*.py"))
    return sorted(".".join(path.parts).removesuffix(".__init__") for path in paths)


def app_data(root: Path) -> Iterator[tuple[str, str]]:
    """Each file and its folder in the app, which is the same as in the wheel."""
    for folder in DATA_FOLDERS:
        for path in sorted((root / folder).rglob("*")):
            if path.is_file() and "__pycache__" not in path.parts:
                yield str(path), f"tray_app/data/{path.parent.relative_to(root).as_posix()}"
    for path in sorted(root.glob("tray_app/**/*.sql")):
        yield str(path), path.parent.relative_to(root).as_posix()


def package_metadata(distributions: Iterable[Distribution]) -> Iterator[tuple[str, str]]:
    """Some packages look up their own version or their entry points as they are imported."""
    for distribution in distributions:
        for file in distribution.files or ():
            if file.parent.suffix == ".dist-info" and file.name in ("METADATA", "entry_points.txt"):
                yield str(file.locate()), file.parent.name


def is_shipped(name: str, source: str) -> bool:
    """`name` is the file's place in the app, and `source` where PyInstaller found it."""
    name = name.replace("\\", "/")
    if _UNUSED_LOCALE.search(name):
        return False
    return not (
        _UNUSED_QT.search(name) or _PART_OF_WINDOWS.fullmatch(name) or _PART_OF_LINUX.match(source)
    )
