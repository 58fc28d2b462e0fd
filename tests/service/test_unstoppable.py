import pytest

from tray_app.service.features.connection.unstoppable import unstoppable


def causes(tray):
    return {one.home.profile: one.cause for one in unstoppable(tray.workspace())}


@pytest.fixture(autouse=True)
def package(tray):
    """Of a source install in the home."""
    (folder := tray.home / "hermes-agent" / "hermes_cli").mkdir(parents=True)
    (folder / "middleware.py").touch()
    return folder


def test_only_the_profile_without_a_bridge_is_named(tray):
    tray("connect")
    assert causes(tray) == {}
    (tray.home / "profiles" / "work").mkdir(parents=True)
    assert causes(tray) == {"work": "it is not connected"}


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("plugins:\n  isolation: host\n", "plugins.isolation: host"),
        ("model:\n  openai_runtime: Codex_App_Server\n", "Codex makes the calls itself"),
    ],
)
def test_a_mode_that_passes_the_middleware_by_is_named(tray, config, cause):
    (tray.home / "config.yaml").write_text(config)
    tray("connect")
    assert cause in causes(tray)["default"]


def test_an_outdated_bridge_is_named(tray):
    tray("connect")
    (tray.home / "plugins/hermes-tray/brake.py").unlink()
    assert "out of date" in causes(tray)["default"]


def test_a_release_without_middleware_is_named_before_it_has_run(tray, package, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (package / "middleware.py").unlink()
    tray("connect")
    assert "before 0.17" in causes(tray)["default"]
