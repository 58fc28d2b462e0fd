"""The app's name and version, as Windows and macOS want them."""

import re
import runpy
from pathlib import Path

NAME = "Hermes Tray"
PUBLISHER = "The Hermes Tray contributors"
BUNDLE_ID = "app.hermes-tray.HermesTray"
# What numpy's wheels need. macos/build.sh installs no wheel that needs more.
OLDEST_MACOS = "14.0"


def version(root: Path) -> str:
    return str(runpy.run_path(str(root / "tray_app" / "__init__.py"))["__version__"])


def release_numbers(version: str) -> tuple[int, int, int]:
    """Neither system takes a suffix such as `rc1`."""
    release = re.split(r"[^\d.]", version)[0].strip(".")
    major, minor, patch, *_rest = (*map(int, release.split(".")), 0, 0)
    return major, minor, patch


def info_plist(version: str) -> dict[str, object]:
    release = ".".join(map(str, release_numbers(version)))
    return {
        "CFBundleIdentifier": BUNDLE_ID,
        "CFBundleName": NAME,
        "CFBundleDisplayName": NAME,
        "CFBundleShortVersionString": release,
        "CFBundleVersion": release,
        "CFBundleLocalizations": ["en", "zh_CN"],
        "LSApplicationCategoryType": "public.app-category.developer-tools",
        "LSMinimumSystemVersion": OLDEST_MACOS,
        # No Dock icon. Unlike a background-only app, it can still show windows.
        "LSUIElement": True,
        "LSBackgroundOnly": False,
        "NSHighResolutionCapable": True,
        "NSHumanReadableCopyright": PUBLISHER,
    }


def windows_version_resource(version: str, program: str) -> object:
    """Task Manager and the list of start-up apps show the description from here."""
    from PyInstaller.utils.win32 import versioninfo

    numbers = (*release_numbers(version), 0)
    texts = {
        "CompanyName": PUBLISHER,
        "FileDescription": NAME,
        "FileVersion": version,
        "OriginalFilename": f"{program}.exe",
        "ProductName": NAME,
        "ProductVersion": version,
    }
    strings = [versioninfo.StringStruct(key, text) for key, text in texts.items()]
    english, unicode = 0x0409, 0x04B0
    return versioninfo.VSVersionInfo(
        versioninfo.FixedFileInfo(filevers=numbers, prodvers=numbers),
        [
            versioninfo.StringFileInfo(
                [versioninfo.StringTable(f"{english:04X}{unicode:04X}", strings)]
            ),
            versioninfo.VarFileInfo([versioninfo.VarStruct("Translation", [english, unicode])]),
        ],
    )
