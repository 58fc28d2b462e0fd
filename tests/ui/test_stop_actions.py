"""Stop, Resume and Lift, as the shell does them."""

from tests.rigs.app import until
from tests.rigs.spending import dollars
from tray_app.present.actions import Lift, Resume, Stop


def test_a_stop_and_a_limit_reach_the_reading_and_one_action_ends_each(tray, start):
    tray.journal().call(dollars(2), tray.now)
    tray("budget", "set", "day", "1", "--stop")
    shell = start()

    def holds():
        return shell.reading.snapshot.holds

    (limit,) = holds()
    shell.act(Lift(limit.use.budget))
    until(lambda: not holds())
    shell.act(Stop("s1"))
    until(lambda: [hold.session_id for hold in holds()] == ["s1"])
    shell.act(Resume("s1"))
    until(lambda: not holds())
