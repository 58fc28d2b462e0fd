import pytest

from tests.rigs.app import start_shell


@pytest.fixture
def start(tray, qapp):
    """Starts the app on the `tray` fixture's folders. pytest-qt fails a test if a slot raises."""
    shells = []

    def start_app(connected=True):
        if connected:
            (tray.home / "config.yaml").write_text("plugins: {enabled: [hermes-tray]}")
            tray("connect")
        tray("config", "set", "collector.poll_ms", 200)
        shells.append(start_shell(tray.workspace()))
        return shells[-1]

    yield start_app
    for shell in shells:
        shell.stop()
