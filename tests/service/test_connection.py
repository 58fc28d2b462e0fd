import itertools
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from tray_app.hermes import bridge
from tray_app.service.features.connection import connection
from tray_app.system.files import save_atomically

MINE = "# mine\nmodel: {default: x}  # keep\n"
CONNECTED = MINE + "plugins:\n  enabled:\n    - hermes-tray\n"
LINE = re.compile(r"under plugins.enabled, and not under plugins.disabled:\s+- hermes-tray")
SERVICE = 10_000
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and links")
as_root = pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)() != 0, reason="needs root")


@pytest.fixture
def config(bare_tray):
    path = bare_tray.home / "config.yaml"
    path.write_text(MINE)
    return path


def give_to_service(folder):
    for path in (folder, *folder.rglob("*")):
        os.lchown(path, SERVICE, SERVICE)


@pytest.mark.parametrize("is_root", [False, pytest.param(True, marks=as_root)])
def test_a_linked_config_keeps_its_link_mode_and_bytes(bare_tray, config, monkeypatch, is_root):
    monkeypatch.setattr(os, "geteuid", lambda: 0 if is_root else 1000)
    real = config.rename(bare_tray.folder / "dotfiles.yaml")
    real.chmod(0o640)
    config.symlink_to(real)
    bare_tray("connect", "--stream-timing", "--hermes", "no-such-program")
    assert real.read_text() == CONNECTED + "    - hermes-tray-streams\n"
    bare_tray("disconnect")
    assert (real.read_text(), real.stat().st_mode & 0o777) == (MINE, 0o640)
    assert [path.name for path in bare_tray.home.rglob("*") if not path.is_dir()] == [config.name]
    assert config.is_symlink()


def test_the_stream_plugin_is_there_only_while_it_is_chosen(bare_tray, config):
    plugin = bare_tray.home / "plugins/hermes-tray-streams"
    bare_tray("connect")
    assert not plugin.exists()
    bare_tray("connect", "--stream-timing")
    assert (plugin / "__init__.py").exists()
    bare_tray("connect", "--no-stream-timing")
    assert (plugin.exists(), config.read_text()) == (False, CONNECTED)


def test_an_update_gives_the_stream_plugin_to_those_who_had_stream_timing(bare_tray, config):
    bare_tray("connect", "--stream-timing")
    shutil.rmtree(bare_tray.home / "plugins/hermes-tray-streams")
    config.write_text(CONNECTED)
    (bare_tray.home / "plugins/hermes-tray/stream_tap.py").touch()
    assert bare_tray("connect")["profiles"][0]["bridge"] == "connected"
    assert (bare_tray.home / "plugins/hermes-tray-streams/plugin.yaml").exists()
    assert "- hermes-tray-streams" in config.read_text()


def test_a_config_that_was_absent_is_absent_again(bare_tray):
    assert bare_tray("connect")["profiles"][0]["bridge"] == "connected"
    bare_tray("disconnect")
    assert not (bare_tray.home / "config.yaml").exists()


@as_root
def test_root_leaves_everything_to_the_homes_owner(bare_tray, config):
    give_to_service(bare_tray.home)
    bare_tray("connect", "--stream-timing")
    save_atomically(bare_tray.home / "plugin-data/hermes-tray/endpoint", b"1 token")
    owners = {(path.stat().st_uid, path.stat().st_gid) for path in bare_tray.home.rglob("*")}
    assert owners == {(SERVICE, SERVICE)}
    bare_tray("disconnect")
    assert (config.read_text(), config.stat().st_uid) == (MINE, SERVICE)


@as_root
@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("config.yaml", "file"),
        ("plugins", "."),
        ("plugins/hermes-tray", "."),
        ("plugins/hermes-tray-streams", "."),
        ("plugin-data", "."),
        ("plugin-data/hermes-tray", "."),
        ("plugin-data/hermes-tray/stream-timing", "new"),
        ("profiles/work", "."),
    ],
)
def test_a_users_link_does_not_lead_root_out_of_the_home(bare_tray, link, target):
    outside = bare_tray.folder / "roots-own"
    outside.mkdir()
    for name in ("file", "plugin.yaml"):
        (outside / name).write_text(MINE)
    (bare_tray.home / link).parent.mkdir(parents=True, exist_ok=True)
    (bare_tray.home / link).symlink_to(outside / target)
    give_to_service(bare_tray.home)
    for words in (["connect", "--stream-timing"], ["disconnect"]):
        bare_tray.run(*words)
        found = {path.name: path.read_text() for path in outside.iterdir()}
        assert found == {"file": MINE, "plugin.yaml": MINE}


OBSTACLES = {
    "variable": lambda tray, _config: tray.environment.update(HERMES_MANAGED="homebrew"),
    "marker": lambda tray, _config: (tray.home / ".managed").touch(),
    "read-only": lambda _tray, config: config.chmod(0o444),
    "hard link": lambda tray, config: os.link(config, tray.folder / "other-name"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_config_that_is_not_ours_to_change_is_left_alone(bare_tray, config, obstacle):
    OBSTACLES[obstacle](bare_tray, config)
    status, _out, err = bare_tray.run("connect")
    assert (status, bool(LINE.search(err)), config.read_text()) == (1, True, MINE)
    assert LINE.search(bare_tray.run("doctor").out)
    assert bare_tray.run("disconnect").status == 0


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_disconnect_removes_the_plugin_even_so(bare_tray, config, obstacle):
    bare_tray("connect")
    OBSTACLES[obstacle](bare_tray, config)
    (failure,) = connection.disconnect(bare_tray.workspace()).failures
    assert "Remove “hermes-tray”" in failure
    assert (config.read_text(), list(bare_tray.home.glob("plugins/*"))) == (CONNECTED, [])


@pytest.mark.end_to_end
def test_a_config_that_is_mounted_on_its_own_is_left_alone(bare_tray, config):
    subprocess.run(["mount", "--bind", config, config], check=True)
    try:
        err = bare_tray.run("connect").err
    finally:
        subprocess.run(["umount", config], check=True)
    assert ("mounted on its own" in err, bool(LINE.search(err)), config.read_text()) == (
        True,
        True,
        MINE,
    )
    assert not list(bare_tray.home.glob(".config*"))


def test_an_administrators_list_overrides_the_homes(bare_tray, config):
    pinned = bare_tray.folder / "config.yaml"
    bare_tray.environment["HERMES_MANAGED_DIR"] = str(pinned.parent)
    pinned.write_text("plugins: {enabled: [other]}")
    assert f"{pinned} was left alone" in bare_tray.run("connect").err
    pinned.write_text("plugins: {enabled: [other, hermes-tray]}")
    assert bare_tray("connect")["profiles"][0]["bridge"] == "connected"
    assert config.read_text() == MINE


def test_what_hermes_writes_during_the_edit_is_kept(bare_tray, config, monkeypatch):
    def hermes_writes(_descriptor):
        if list(bare_tray.home.glob(".config.yaml.*")) and config.read_text() == MINE:
            config.write_text("new: 1\n" + MINE)

    monkeypatch.setattr(os, "fsync", hermes_writes)
    bare_tray("connect")
    assert config.read_text() == "new: 1\n" + CONNECTED


def is_killed_at(step, change, workspace):
    """Runs the change in a child, which is killed just before its nth change to a file."""
    if (child := os.fork()) == 0:
        steps = itertools.count()

        def count(event, _arguments):
            if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(count)
            change(workspace)
        finally:
            os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("change", ["connect", "upgrade", "disconnect"])
def test_a_kill_at_any_step_leaves_whole_files(bare_tray, config, monkeypatch, change):
    monkeypatch.setattr(os, "fsync", lambda _descriptor: None)
    monkeypatch.setattr(connection, "running_processes", list)
    workspace, plugin = bare_tray.workspace(), bare_tray.home / "plugins" / "hermes-tray"
    act = connection.disconnect if change == "disconnect" else connection.connect
    for step in itertools.count():
        if change != "connect":
            connection.connect(workspace)
        if change == "upgrade":
            (plugin / "calls.py").write_text("older")
        whole = [bridge.files_in(plugin), bridge.bundled_files()]
        if not is_killed_at(step, act, workspace):
            break
        assert config.read_text() in (MINE, CONNECTED)
        assert not (plugin / "plugin.yaml").exists() or bridge.files_in(plugin) in whole
        assert not connection.disconnect(workspace).failures
        assert (config.read_text(), plugin.exists()) == (MINE, False)
    assert step > len(bridge.bundled_files())
