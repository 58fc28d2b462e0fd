import subprocess
import sys

import pytest

from tests.rigs.hermes import ROOT


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    ("story", "tray_kind"),
    [
        ("first_call", "sni"),
        ("first_call", "xembed"),
        ("runaway", "sni"),
        ("late_tray", "sni"),
        ("late_tray", "xembed"),
    ],
)
def test_in_a_real_panel(tmp_path, story, tray_kind):
    play("on_the_desktop", story, tmp_path, tray_kind)


@pytest.mark.end_to_end
@pytest.mark.parametrize("story", ["three_agents", "clicks", "no_daemon"])
def test_notifications(tmp_path, story):
    play("notifying", story, tmp_path, "sni")


def play(module, story, folder, tray_kind):
    script = [sys.executable, "-m", f"tests.end_to_end.{module}", story, folder]
    rig = [ROOT / "tests/rigs/desktop.sh", "--tray", tray_kind, "--"]
    done = subprocess.run(
        [*rig, *script], cwd=ROOT, capture_output=True, text=True, timeout=240, check=False
    )
    print(done.stdout)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
