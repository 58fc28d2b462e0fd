import time

import pytest

from tests.rigs.fake_hermes import FakeHermes


@pytest.fixture
def hermes(tray):
    tray.now = time.time() + 1
    return FakeHermes()
