"""The API's routes. Each gives what the matching command prints with --json."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from tray_app import __version__
from tray_app.domain.days import RANGE_NAMES, DayRange, parse_day
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.ledger.read.session_search import SessionQuery, listed
from tray_app.present import wording
from tray_app.present.documents import Document, document, report_document
from tray_app.present.health.checks import health_document
from tray_app.present.meter.status_document import status_document
from tray_app.present.sessions.documents import history_document
from tray_app.present.settings import settings_document
from tray_app.service.features import reports
from tray_app.service.features.health import check_health
from tray_app.service.features.meter.reading import Reading
from tray_app.service.features.meter.snapshot import take_snapshot
from tray_app.service.features.sessions.clearing import clear_history
from tray_app.service.features.sessions.history import history
from tray_app.service.features.sessions.live import find_session, reset_counters
from tray_app.service.features.settings import change_settings
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace
from tray_app.system import settings
from tray_app.system.setting_kinds import truth_of
from tray_app.system.settings_file import setting_named

MOST_HISTORY = 200
# A token must not be enough to run a program or to send data away.
LOCAL_ONLY = (settings.ALERT_COMMAND, settings.HERMES_COMMAND, settings.OTLP_ENDPOINT)


class Call(NamedTuple):
    workspace: Workspace
    fields: Mapping[str, object]
    reading: Reading | None

    def text(self, name: str, choices: Collection[str] = (), default: str = "") -> str:
        value = self.fields.get(name, default)
        if (
            not isinstance(value, str)
            or not value.isprintable()
            or (choices and value not in choices)
        ):
            allowed = (
                _("one of {choices}").format(choices=", ".join(choices))
                if choices
                else _("one line of text")
            )
            raise WrongInputError(f"{name}: {allowed}.")
        return value

    def only(self, *names: str) -> None:
        if unknown := self.fields.keys() - set(names):
            raise WrongInputError(_("There is no field {name}.").format(name=ascii(min(unknown))))


Route = Callable[[Call], Document]


def snapshot(call: Call) -> Document:
    call.only("session")
    named, heard = call.text("session"), call.reading and call.reading.snapshot
    pinned = find_session(call.workspace, named).key if named else None
    taken = take_snapshot(call.workspace, pinned, detail=True)
    return status_document(taken._replace(activities=heard.activities if heard else {}))


def _status(call: Call) -> Document:
    importing = call.reading and call.reading.importing
    collector = {
        "version": __version__,
        "importing_pct": importing and round(100 * importing.share),
        "problem": (call.reading and call.reading.problem) or None,
    }
    return {**snapshot(call), "collector": collector}


def _live_sessions(call: Call) -> Document:
    live = take_snapshot(call.workspace, detail=False).live
    return history_document(listed(call.workspace.ledger.db, live, DayRange()))


def _history(call: Call) -> Document:
    call.only("limit", "search")
    limit = call.text("limit", default="50")
    if not (limit.isdecimal() and len(limit) < 9 and 1 <= int(limit) <= MOST_HISTORY):
        allowed = _("a whole number from {least} to {most}").format(least=1, most=MOST_HISTORY)
        raise WrongInputError(f"limit: {allowed}.")
    return history_document(
        history(call.workspace, SessionQuery(search=call.text("search"), limit=int(limit)))
    )


def _report(call: Call) -> Document:
    call.only("range", "since", "until", "by")
    ends = [parse_day(call.text(end)) if end in call.fields else None for end in ("since", "until")]
    named = call.text("range", RANGE_NAMES) if "range" in call.fields else None
    days = call.workspace.chosen_days(named, ends[0], ends[1], "today")
    return report_document(
        reports.report(call.workspace, call.text("by", wording.DIMENSIONS, "model"), days)
    )


def _configure(call: Call) -> Document:
    for setting in map(setting_named, call.fields):
        if setting in LOCAL_ONLY:
            raise WrongInputError(
                _("{key} cannot be changed through the API.").format(key=setting.key)
            )
    change_settings(call.workspace, call.fields)
    return settings_document(call.workspace.settings)


def _reset(call: Call) -> Document:
    call.only("session", "all")
    everything = truth_of(call.fields.get("all", False))
    if everything is None:
        raise WrongInputError("all: " + _("true or false") + ".")
    return document(session_id=reset_counters(call.workspace, call.text("session"), everything))


def _clear_history(call: Call) -> Document:
    call.only()
    cleared = clear_history(call.workspace)
    wake_others(call.workspace)
    return document(cleared_sessions=cleared)


ROUTES: dict[tuple[str, str], Route] = {
    ("GET", "/snapshot"): snapshot,
    ("GET", "/status"): _status,
    ("GET", "/sessions"): _live_sessions,
    ("GET", "/history"): _history,
    ("GET", "/report"): _report,
    ("GET", "/health"): lambda call: health_document(
        check_health(call.workspace), call.workspace.today
    ),
    ("GET", "/config"): lambda call: settings_document(call.workspace.settings),
    ("POST", "/config"): _configure,
    ("POST", "/reset"): _reset,
    ("POST", "/clear-history"): _clear_history,
}
