# The one PyInstaller spec, for Linux, Windows and macOS.
import os
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

sys.path.insert(0, SPECPATH)

import bundle_contents
import bundle_icons
import bundle_identity
import bundle_licenses

root = Path(SPECPATH).parent
# The installers take the icons from here too.
generated = Path(DISTPATH).parent / "generated"
version = bundle_identity.version(root)
dependencies = bundle_licenses.runtime_distributions(root)
bundle_icons.write_icons(root / "assets" / "icon.svg", generated)
notices = generated / "THIRD-PARTY-LICENSES.txt"
notices.write_text(bundle_licenses.notices(root, dependencies), "utf-8")

analysis = Analysis(
    [str(root / "packaging" / "frozen_main.py")],
    pathex=[str(root)],
    hiddenimports=[
        *bundle_contents.app_modules(root),
        "desktop_notifier.resources",
        # Its compiled modules import one another, which PyInstaller cannot follow.
        *collect_submodules("dbus_fast"),
    ],
    datas=[
        *collect_data_files("desktop_notifier"),
        *bundle_contents.app_data(root),
        *bundle_contents.package_metadata(dependencies),
        (str(root / "LICENSE"), "licenses"),
        (str(root / "rates" / "NOTICE"), "licenses"),
        (str(notices), "licenses"),
    ],
    excludes=bundle_contents.EXCLUDED_MODULES,
)
archive = PYZ(analysis.pure)


def program(name, **options):
    return EXE(archive, analysis.scripts, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    programs = [
        program(
            name,
            console=has_console,
            icon=str(generated / "hermes-tray.ico"),
            version=bundle_identity.windows_version_resource(version, name),
        )
        for name, has_console in (("hermes-tray", True), ("hermes-tray-gui", False))
    ]
elif sys.platform == "darwin":
    identity = os.environ.get("MACOS_SIGNING_IDENTITY") or None
    # PyObjC and ctypes write their callbacks' code at run time, which the hardened runtime forbids.
    entitlements = str(root / "packaging" / "macos" / "entitlements.plist")
    signing = {"codesign_identity": identity, "entitlements_file": entitlements}
    programs = [program("hermes-tray", console=False, **signing)]
else:
    programs = [program("hermes-tray")]

files = [
    (name, source, kind)
    for name, source, kind in (*analysis.binaries, *analysis.datas)
    if bundle_contents.is_shipped(name, source)
]
folder = COLLECT(*programs, files, name="hermes-tray", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{bundle_identity.NAME}.app",
        icon=str(generated / "hermes-tray.icns"),
        bundle_identifier=bundle_identity.BUNDLE_ID,
        version=version,
        info_plist=bundle_identity.info_plist(version),
    )
