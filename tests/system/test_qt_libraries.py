import os
import subprocess
import sys

import pytest

from tray_app.system.qt_libraries import missing_libraries_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere Qt brings its own")


@pytest.mark.parametrize(
    ("library", "debian", "fedora"),
    [
        ("libEGL.so.1", "libegl1", "libglvnd-egl"),
        ("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
    ],
    ids=["as Qt is imported", "as its display plugin loads"],
)
def test_a_library_that_does_not_load_is_named_with_its_package(
    bare_tray, tmp_path, library, debian, fedora
):
    (tmp_path / library).touch()
    broken = {"LD_LIBRARY_PATH": str(tmp_path), "QT_QPA_PLATFORM": "xcb", "DISPLAY": ""}
    done = subprocess.run(
        [sys.executable, "-m", "tray_app"],
        env={**os.environ, **bare_tray.environment, **broken},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert f"apt install {debian}`" in done.stderr
    assert f"dnf install {fedora}`" in done.stderr


def test_a_complete_system_is_asked_to_install_nothing():
    assert missing_libraries_text() is None
