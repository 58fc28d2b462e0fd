"""`analyse`: the slow sums, which the collector has done in a process of their own."""

import os
from argparse import ArgumentParser, Namespace

from tray_app.domain.days import DayRange
from tray_app.ledger.summaries import days_without, summarise
from tray_app.service.advice.detect import refresh_suggestions
from tray_app.service.advice.tokens import tokens_summary
from tray_app.service.collector.backlog import wake_others
from tray_app.service.guard.quotas import refresh_quotas
from tray_app.service.speed import SPEEDS
from tray_app.service.workspace import Workspace
from tray_app.system import settings


def declare(parser: ArgumentParser) -> None:
    """It has no options."""


def run(workspace: Workspace, arguments: Namespace) -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    refresh_suggestions(workspace)
    wake_others(workspace)
    for summary in (SPEEDS, tokens_summary(workspace)):
        for day in reversed(days_without(workspace.ledger, summary, DayRange())):
            summarise(workspace.ledger, summary, day)
    if workspace.settings[settings.ASK_QUOTA]:
        refresh_quotas(workspace)
