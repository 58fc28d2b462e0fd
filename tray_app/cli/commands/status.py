"""`status`: the live figures."""

import sys
import time
from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.present import formats, wording
from tray_app.present.formats import Money
from tray_app.present.meter import figures
from tray_app.present.meter.agent_rows import agent_row, title_of
from tray_app.present.meter.gauges import limit_line, tightest
from tray_app.present.meter.icon import summary
from tray_app.present.meter.menu import agent_line
from tray_app.present.meter.open_row import agent_gauges
from tray_app.present.meter.status_document import status_document
from tray_app.present.notices import notice_text, notice_title
from tray_app.present.table import Figure
from tray_app.service.features.meter.snapshot import Snapshot, take_snapshot, with_agents
from tray_app.service.features.sessions.live import ask_activities, find_session
from tray_app.service.features.titles import titles_of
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
        if not arguments.json:
            listed = [row.session for row in (*snapshot.agents, snapshot.session) if row]
            snapshot = snapshot._replace(titles=titles_of(workspace, listed))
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
        print(_in_one_line(workspace, snapshot, money))
    else:
        if arguments.watch:
            print("\x1b[H\x1b[J" if sys.stdout.isatty() else "\n", end="")
        _show_agents(snapshot, money, workspace.now())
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
        for limit in snapshot.limits:
            print(limit_line(limit, money, workspace.now()))
        for notice in snapshot.notices:
            messages.tell(f"{notice_title(notice)}. {notice_text(notice)}")


def _in_one_line(workspace: Workspace, snapshot: Snapshot, money: Money) -> str:
    """A status bar has room for the most urgent agent and the tightest limit."""
    parts = [summary(snapshot, money, workspace.settings[settings.ICON_MODE])]
    if busy := [agent for agent in snapshot.agents if not agent.state.is_over]:
        others = f" (+{len(busy) - 1})" if len(busy) > 1 else ""
        parts.append(agent_line(busy[0], snapshot, money) + others)
    parts += [limit_line(limit, money, workspace.now()) for limit in tightest(snapshot.limits, 1)]
    return " | ".join(parts)


def _show_agents(snapshot: Snapshot, money: Money, now: float) -> None:
    for agent in snapshot.agents:
        row = agent_row(agent, snapshot, money, now)
        print(" · ".join(filter(None, (row.title, row.place, row.cost))))
        print("  " + row.doing)
    if snapshot.agents:
        print()


def _show_session(snapshot: Snapshot, money: Money, now: float) -> None:
    view = snapshot.session
    if view is None:
        print(_("No calls yet. “hermes-tray doctor” checks the connection."), end="\n\n")
        return
    session = view.session
    title = (view.route and view.route.model, title_of(session, snapshot), session.session_id)
    print(formats.one_line(" · ".join(filter(None, title))))
    head = figures.headline(view.figures, money)
    cost = Figure(label=head.cost.label, text=wording.cost(view.figures.totals, money))
    agent = next((agent for agent in snapshot.agents if agent.session.key == session.key), None)
    left = [Figure(g.name, g.text) for g in agent_gauges(agent, money, now)] if agent else []
    terminal.print_figures([*head._replace(cost=cost), *left, *figures.details(view.figures, view)])
    print(*figures.pricing_lines(view), "* " + _(wording.AGENT_STEPS_NOTE), "", sep="\n")
