"""Reads the stored answers again once the code that interprets them has changed."""

from functools import cache
from pathlib import Path

from tray_app.hermes import answers
from tray_app.hermes.answers.block import PROBLEMS
from tray_app.ledger.code_stamp import code_stamp
from tray_app.ledger.write import copies, intake
from tray_app.service.ingestion.bookkeeper import Bookkeeper, Pricers
from tray_app.service.ingestion.call_entries import CallEntries
from tray_app.service.ingestion.kept_answers import KeptAnswers
from tray_app.service.workspace import Workspace

CALLS_AT_ONCE = 5000


@cache
def interpretation_stamp() -> str:
    return code_stamp(answers.__name__, Path(answers.__file__).parent)


def reread_answers(workspace: Workspace, pricers: Pricers) -> None:
    ledger, first_entry = workspace.ledger, 0
    while ledger.meta("interpretation") != interpretation_stamp():
        with ledger.writing() as transaction:
            if first_entry == 0:
                for problem in PROBLEMS:
                    intake.remove_notices(transaction, problem)
            if batch := KeptAnswers(transaction).load(first_entry, CALLS_AT_ONCE):
                entries = CallEntries(transaction, Bookkeeper(transaction, pricers))
                copies.unsettle(transaction, entries.reread(batch))
                first_entry = max(batch) + 1
            else:
                transaction.set_meta("interpretation", interpretation_stamp())
