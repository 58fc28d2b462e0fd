"""`alerts`: the list of alerts, and snoozing or dismissing one."""

from argparse import ArgumentParser, Namespace

from tray_app.cli import messages, options, terminal
from tray_app.present.alerts import alert_fields, alerts_table
from tray_app.present.documents import document
from tray_app.present.formats import Money
from tray_app.present.table import Cell, Column, Row
from tray_app.service.features.alerts.checker import AlertChecker
from tray_app.service.features.alerts.stored import SNOOZE_HOURS, dismiss, list_alerts, snooze
from tray_app.service.waking import wake_others
from tray_app.service.workspace import Workspace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("--snooze", type=options.whole(1, 2**62), metavar="ID")
    parser.add_argument("--dismiss", type=options.whole(1, 2**62), metavar="ID")
    parser.add_argument(
        "--hours", type=options.whole(0, 24 * 365), default=SNOOZE_HOURS, metavar="N"
    )
    options.add_json(parser)


def run(workspace: Workspace, arguments: Namespace) -> None:
    messages.catch_up(workspace)
    AlertChecker(workspace).check()
    if arguments.snooze:
        snooze(workspace, arguments.snooze, arguments.hours)
    if arguments.dismiss:
        dismiss(workspace, arguments.dismiss)
    if arguments.snooze or arguments.dismiss:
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
