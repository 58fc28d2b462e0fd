"""`alerts`: the list of alerts, answering one, and a test of the chat."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.domain.i18n import _
from tray_app.present.alerts import alert_fields, alerts_table
from tray_app.present.documents import document
from tray_app.present.formats import Money
from tray_app.present.table import Cell, Column, Row
from tray_app.service.features.alerts.chat import send_test
from tray_app.service.features.alerts.checker import AlertChecker
from tray_app.service.features.alerts.stored import (
    SNOOZE_HOURS,
    call_normal,
    dismiss,
    list_alerts,
    snooze,
)
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--snooze", type=options.whole(1, 2**62), metavar="ID")
    parser.add_argument("--dismiss", type=options.whole(1, 2**62), metavar="ID")
    parser.add_argument(
        "--normal",
        type=options.whole(1, 2**62),
        metavar="ID",
        help=_("teach the alarms that this is usual for that kind of work"),
    )
    parser.add_argument(
        "--not-normal", type=options.whole(1, 2**62), metavar="ID", help=_("take that back")
    )
    parser.add_argument(
        "--send-test", action="store_true", help=_("send a test to the chat in alerts.send_to")
    )
    parser.add_argument(
        "--hours", type=options.whole(0, 24 * 365), default=SNOOZE_HOURS, metavar="N"
    )
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    if arguments.send_test:
        send_test(workspace)
        if arguments.json:
            terminal.print_json(document(sent=True))
        else:
            print(_("The test was sent."))
        return
    messages.catch_up(workspace)
    AlertChecker(workspace).check()
    if arguments.snooze:
        snooze(workspace, arguments.snooze, arguments.hours)
    if arguments.dismiss:
        dismiss(workspace, arguments.dismiss)
    if arguments.normal:
        call_normal(workspace, arguments.normal)
    if arguments.not_normal:
        call_normal(workspace, arguments.not_normal, is_normal=False)
    if arguments.snooze or arguments.dismiss or arguments.normal or arguments.not_normal:
        wake_others(workspace)
    alerts, money, now = list_alerts(workspace), Money(workspace.settings), workspace.now()
    if arguments.json:
        terminal.print_json(document(alerts=[alert_fields(alert, money) for alert in alerts]))
        return
    table = alerts_table(alerts, money, now, workspace.today)
    rows = []
    for row, listed in zip(table.rows, alerts, strict=True):
        # The badge is a button in the window; here it only says that an alert is snoozed.
        is_snoozed = listed.alert.snoozed_until > now
        cells = [
            Cell("") if column.is_badge and not is_snoozed else cell
            for column, cell in zip(table.columns, row.cells, strict=True)
        ]
        rows.append(Row([Cell(str(listed.alert.id)), *cells]))
    terminal.print_table(table._replace(columns=[Column("ID"), *table.columns], rows=rows))
