import csv
import io
import os
import subprocess
import sys

import pytest

from tray_app.cli.main import COMMANDS


def in_a_process(tray, *words, prelude="pass"):
    code = f"import sys; {prelude}; from tray_app.__main__ import main; sys.exit(main())"
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {k: v for k, v in os.environ.items() if k not in hidden} | tray.environment
    command = [sys.executable, "-c", code, *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "demo"])
def test_no_command_but_demo_needs_qt(tray, command):
    tray.journal().call()
    runs = command in ("status", "report", "reset", "doctor", "sessions", "speed")
    words = [command] if runs else [command, "--help"]
    done = in_a_process(tray, *words, prelude="sys.modules['PySide6'] = None")
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_names_the_commands_that_need_none(tray):
    done = in_a_process(tray)
    assert (done.returncode, "collect" in done.stderr, "status" in done.stderr) == (1, True, True)


@pytest.mark.parametrize(
    "words",
    [
        "nonsense",
        "report --by colour",
        "report --since 2026-13-01",
        "report --since 2026-10-02 --until 2026-10-01",
        "report --range all --since 2026-10-01",
        "status --session nobody",
        "price --provider p --model m --input -1 --output 0",
        "rates set --model m --input nan --output 1",
        "rates remove --model never-set",
        "config set icon.mode loud",
    ],
)
def test_a_wrong_call_exits_2_with_one_line(tray, words):
    status, out, err = tray.run(*words.split())
    assert (status, out, err.count("\n")) == (2, "", 1)


def test_with_no_data_figures_are_zero_or_null(bare_tray):
    status = bare_tray("status")
    assert (status["schema"], status["session"], status["today"]["cost_usd"]) == (1, None, 0)
    assert status["today"]["cache_hit_pct"] is None
    assert bare_tray.run("status", "--short").out == "No calls yet\n"


def test_outside_text_stays_text_in_a_spreadsheet_and_a_terminal(tray):
    name = '=HYPERLINK("x"),\x1b[2J'
    tray.journal().call((0, 0, 3000, 0, 0), model=name)
    tray.journal().call((0, 0, 3000, 0, 0))
    rows = list(csv.DictReader(io.StringIO(tray.run("report", "--csv").out)))
    assert [row["key"] for row in rows] == ["house", "'" + name]
    assert [row["cache_savings_usd"] for row in rows] == ["-0.0015", ""]
    assert "\x1b" not in "".join(
        tray.run(command).out for command in ("report", "sessions", "doctor")
    )


def test_an_unnamed_cron_job_is_not_shown_by_its_prompt(tray):
    (tray.home / "cron").mkdir()
    jobs = '[{"id": "a", "name": "sweep"}, {"id": "b", "name": "My secr", "prompt": "My secret"}]'
    (tray.home / "cron" / "jobs.json").write_text(f'{{"jobs": {jobs}}}')
    for job in "ab":
        tray.journal().call(session=f"cron_{job}_20261014_120000")
    assert tray.by("job", "label") == {"a": "sweep", "b": "b"}
