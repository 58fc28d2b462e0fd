import shutil

import pytest

from hook_bridge import recorder
from tests.rigs.fake_hermes import answer, journal_records


@pytest.fixture(autouse=True)
def installed(tray, monkeypatch):
    tray("connect")
    monkeypatch.setattr(recorder, "OWN_FOLDER", str(tray.home / "plugins" / "hermes-tray"))


def test_a_bridge_that_outlives_an_erase_creates_nothing(hermes, tray, caplog):
    response = answer()

    def erase_during_the_call():
        tray("disconnect")
        shutil.rmtree(tray.home / "plugin-data")
        return response

    hermes.call()
    assert hermes.call(erase_during_the_call) is response
    hermes.fire("pre_llm_call", user_message="hello")
    assert hermes.call(response) is response
    assert not (tray.home / "plugin-data").exists()
    assert not caplog.records


def test_it_pauses_from_disconnect_to_the_next_connect(hermes, tray):
    for command in ("disconnect", "connect"):
        tray(command)
        hermes.call(session_id=command)
    assert [call["session"] for call in journal_records(tray.home, "call")] == ["connect"]


def test_it_records_another_profile_that_has_no_plugin_of_its_own(hermes, tray, monkeypatch):
    work = tray.home / "profiles" / "work"
    work.mkdir(parents=True)
    monkeypatch.setenv("HERMES_HOME", str(work))
    hermes.call()
    assert len(journal_records(work, "call")) == 1
