"""`status`: the live figures."""

import sys
import time
from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.present import formats, wording
from tray_app.present.formats import Money
from tray_app.present.meter import figures
from tray_app.present.meter.icon import summary
from tray_app.present.meter.popup import activity_text
from tray_app.present.meter.status_document import status_document
from tray_app.present.notices import notice_text, notice_title
from tray_app.present.table import Figure
from tray_app.service.features.meter.snapshot import Snapshot, take_snapshot, with_agents
from tray_app.service.features.sessions.live import ask_activities, find_session
from tray_app.service.workspace import Workspace
from tray_app.system import settings

WATCH_EVERY_S = 1


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--session", metavar="ID", help=_("default: the latest"))
    parser.add_argument("--watch", action="store_true", help=_("print again on each change"))
    parser.add_argument("--short", action="store_true", help=_("one line, for a status bar"))
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    shown = None
    while True:
        messages.catch_up(workspace)
        pinned = find_session(workspace, arguments.session).key if arguments.session else None
        snapshot = take_snapshot(workspace, pinned, detail=arguments.json or not arguments.short)
        snapshot = with_agents(workspace, snapshot, ask_activities(workspace))
        if snapshot != shown:
            _show(workspace, snapshot, arguments)
            sys.stdout.flush()
        if not arguments.watch:
            return
        shown = snapshot
        time.sleep(WATCH_EVERY_S)


def _show(workspace: Workspace, snapshot: Snapshot, arguments: Namespace) -> None:
    money = Money(workspace.settings)
    if arguments.json:
        terminal.print_json(status_document(snapshot, workspace.now()))
    elif arguments.short:
        print(summary(snapshot, money, workspace.settings[settings.ICON_MODE]))
    else:
        if arguments.watch:
            print("\x1b[H\x1b[J" if sys.stdout.isatty() else "\n", end="")
        _show_session(snapshot, money, workspace.now())
        ranges = {
            _("Today"): snapshot.today,
            _("7 days"): snapshot.week,
            _("This month"): snapshot.month,
        }
        if snapshot.detail and snapshot.live:
            ranges[_("All live sessions")] = snapshot.detail.live_figures.totals
        terminal.print_figures(
            Figure(label=name, text=wording.cost(t, money)) for name, t in ranges.items()
        )
        for notice in snapshot.notices:
            messages.tell(f"{notice_title(notice)}. {notice_text(notice)}")


def _show_session(snapshot: Snapshot, money: Money, now: float) -> None:
    view = snapshot.session
    if view is None:
        print(_("No calls yet. “hermes-tray doctor” checks the connection."), end="\n\n")
        return
    session = view.session
    activity = snapshot.working.get(session.session_id)
    title = (
        view.route and view.route.model,
        wording.session_name(session, snapshot.detail.job_names if snapshot.detail else {}),
        session.session_id,
        activity and activity_text(activity, now),
    )
    print(formats.one_line(" · ".join(filter(None, title))))
    head = figures.headline(view.figures, money)
    cost = Figure(label=head.cost.label, text=wording.cost(view.figures.totals, money))
    terminal.print_figures([*head._replace(cost=cost), *figures.details(view.figures, view)])
    print(*figures.pricing_lines(view), "* " + _(wording.AGENT_STEPS_NOTE), "", sep="\n")
