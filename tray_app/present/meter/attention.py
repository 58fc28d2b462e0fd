"""The one thing that the user should know or do now, if there is any."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tray_app.domain.i18n import _, ngettext
from tray_app.present import formats
from tray_app.present.actions import Action, Attention, Connect, OpenPage, OpenSession
from tray_app.present.alerts import alert_words
from tray_app.present.formats import Money
from tray_app.present.notices import notice_text, notice_title
from tray_app.present.route_questions import asking
from tray_app.present.table import ERROR, WARNING
from tray_app.service.features.alerts.stored import SessionAlert
from tray_app.service.features.meter.reading import Reading

if TYPE_CHECKING:
    from tray_app.hermes.processes import HermesProcess
    from tray_app.service.features.connection.connection import Survey


def attention(reading: Reading) -> Attention | None:
    snapshot = reading.snapshot
    health = (_("See Health"), OpenPage("health"))
    if reading.problem:
        return Attention(_("Recording is paused"), reading.problem, ERROR, *health)
    if snapshot and snapshot.alerts:
        raised = snapshot.alerts[0]
        return Attention(*alert_words(raised, Money(reading.settings)), _("Open"), opening(raised))
    if reading.output_problem:
        return Attention(
            _("An output is off"),
            reading.output_problem,
            WARNING,
            _("Settings"),
            OpenPage("settings"),
        )
    if reading.importing:
        title = _("Importing history: {share}").format(
            share=formats.percent(100 * reading.importing.share)
        )
        return Attention(title, _("The totals grow as it goes."))
    # A machine that only follows remotes needs no Hermes of its own.
    only_remotes = reading.survey and not reading.survey.profiles and snapshot and snapshot.session
    if reading.survey and not only_remotes and (setup := setup_attention(reading.survey)):
        return setup
    if snapshot and snapshot.stale_profiles:
        text = _("The latest figures of {names} cannot be read just now.")
        names = formats.one_line(", ".join(snapshot.stale_profiles))
        return Attention(_("Some figures are stale"), text.format(names=names), WARNING, *health)
    if snapshot and snapshot.notices:
        notice = snapshot.notices[0]
        return Attention(notice_title(notice), notice_text(notice), WARNING, *health)
    if snapshot and snapshot.questions:
        return asking(snapshot.questions[0])
    if snapshot and snapshot.session is None:
        return Attention(_("No call yet"), _("Ask Hermes anything, and it appears here."))
    return None


def opening(raised: SessionAlert) -> Action:
    return OpenSession(raised.session.key) if raised.session else OpenPage("budgets")


def setup_attention(survey: "Survey") -> Attention | None:
    connect = Connect()
    waiting = [profile for profile in survey.profiles if not profile.is_connected]
    if not survey.profiles:
        text = _("There is no Hermes folder at {path}.").format(path=survey.searched[0])
        settings = OpenPage("settings")
        return Attention(_("Hermes was not found"), text, WARNING, _("Choose it"), settings)
    if waiting and all(profile.state == "outdated" for profile in waiting):
        text = _("This release comes with a newer one.")
        return Attention(_("The bridge is out of date"), text, WARNING, _("Update it"), connect)
    if len(waiting) == len(survey.profiles):
        text = _("Speed and exact per-call costs need the bridge.")
        return Attention(_("Not connected"), text, WARNING, _("Connect"), connect)
    if waiting:
        title = ngettext("A profile is not connected", "Profiles are not connected", len(waiting))
        names = formats.one_line(", ".join(profile.home.profile for profile in waiting))
        text = _("Only totals are known for {names}.").format(names=names)
        return Attention(title, text, WARNING, _("Connect"), connect)
    if survey.to_restart:
        return Attention(_("Restart Hermes"), restart_text(survey.to_restart), WARNING)
    return None


def restart_text(processes: Sequence["HermesProcess"]) -> str:
    names = ", ".join(f"hermes {process.command} (pid {process.pid})" for process in processes)
    return _("Restart these, so that they load the change: {names}.").format(names=names)
