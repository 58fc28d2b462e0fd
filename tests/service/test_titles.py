from tests.rigs.sources import NOON
from tray_app.ledger.read import session_list
from tray_app.service.features.titles import titles_of


def test_a_title_is_read_from_hermes(tray):
    state = tray.state()
    state.book(at=NOON, session="a")
    state.session("a", title="Fix the\nlogin")
    tray.total()
    workspace = tray.workspace()
    session = session_list.session_named(workspace.ledger.db, "a")
    assert titles_of(workspace, [session]) == {session.key: "Fix the login"}
