import time

import pytest

from tests.rigs.fake_hermes import FakeHermes, NewerHermes, new_process


@pytest.fixture
def hermes(tray):
    tray.now = time.time() + 1
    return FakeHermes()


@pytest.fixture
def newer(tray, monkeypatch):
    tray.now = time.time() + 1
    return NewerHermes(monkeypatch)


@pytest.fixture(autouse=True)
def _nothing_is_left_to_record_at_exit():
    yield
    new_process()
