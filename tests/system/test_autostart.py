import plistlib
import sys

import pytest

from tray_app.system.autostart import RUN_KEY, desktop_entry, launch_agent


@pytest.mark.skipif(sys.platform == "win32", reason="Windows uses the registry")
def test_the_setting_writes_and_removes_the_login_item(bare_tray, tmp_path):
    bare_tray.environment["HOME"] = str(tmp_path / "home")
    bare_tray("config", "set", "desktop.start_at_login", "on")
    (item,) = (path for path in (tmp_path / "home").rglob("*") if path.is_file())
    assert "tray_app" in item.read_text() and str(bare_tray.home) in item.read_text()
    bare_tray("config", "set", "desktop.start_at_login", "off")
    assert not item.exists()


@pytest.mark.skipif(sys.platform != "win32", reason="needs the registry")
def test_the_run_value_starts_the_program_without_a_console(bare_tray, monkeypatch):
    import winreg

    monkeypatch.setattr("tray_app.system.autostart.RUN_KEY", scratch := RUN_KEY + "HermesTrayTest")
    bare_tray("config", "set", "desktop.start_at_login", "on")
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, scratch) as key:
        assert "pythonw.exe" in winreg.QueryValueEx(key, "Hermes Tray")[0]
        bare_tray("config", "set", "desktop.start_at_login", "off")
        assert winreg.QueryInfoKey(key)[1] == 0
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, scratch)


def test_awkward_paths_stay_one_word():
    command = ["/my apps/100% $x/hermes-tray"]
    assert rb'Exec="/my apps/100%% \\$x/hermes-tray"' in desktop_entry(command, {})
    assert plistlib.loads(launch_agent(command, {}))["ProgramArguments"] == command
