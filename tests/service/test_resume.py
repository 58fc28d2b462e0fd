import shlex

import pytest

from tray_app.domain.errors import WrongInputError
from tray_app.ledger.remotes import Remote, save_remote
from tray_app.service.features.resume import resume_command
from tray_app.service.features.sessions.live import find_session

ODD = "it's $(x) ’; y"


@pytest.fixture
def session(tray):
    tray.journal().call()
    tray.total()
    return find_session(tray.workspace(), "s1")


def test_the_command_names_the_home_and_the_profile_and_keeps_an_odd_id_whole(tray, session):
    odd = session._replace(session_id=ODD, profile="work")
    assert shlex.split(resume_command(tray.workspace(), odd, "linux")) == [
        *("env", f"HERMES_HOME={tray.home.resolve()}"),
        *("hermes", "-p", "work", "--resume", ODD),
    ]
    assert resume_command(tray.workspace(), odd, "win32") == (
        f"$env:HERMES_HOME = '{tray.home.resolve()}'; hermes -p work --resume 'it''s $(x) ’’; y'"
    )


def test_a_remote_session_is_resumed_over_its_own_ssh_command(tray, session):
    workspace = tray.workspace()
    with workspace.ledger.writing() as transaction:
        save_remote(transaction, Remote("build", "me@build", "ssh -p 2222", "hermes-tray"))
    command = resume_command(workspace, session._replace(host="build", session_id=ODD), "linux")
    *ssh, there = shlex.split(command)
    assert ssh == ["ssh", "-p", "2222", "-t", "--", "me@build"]
    assert shlex.split(shlex.split(there)[-1])[-2:] == ["--resume", ODD]


def test_an_id_with_a_control_character_is_refused(tray, session):
    with pytest.raises(WrongInputError, match="cannot be typed"):
        resume_command(tray.workspace(), session._replace(session_id="a\x03b\n"))
