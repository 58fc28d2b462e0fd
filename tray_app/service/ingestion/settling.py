"""Once every home has been read: merges rows that are one session, and settles what waits."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from tray_app.domain.copies import Copy, by_row, may_have_forked, with_forks
from tray_app.domain.days import DayRange
from tray_app.domain.remainder import total_of
from tray_app.domain.zone import LATEST_TIME
from tray_app.hermes.state_db import Span, StateDb
from tray_app.hermes.state_tables import StateTables, UnreadableState
from tray_app.ledger.read import reports, sources
from tray_app.ledger.write import copies, intake, merging
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.ingestion.bookkeeper import Bookkeeper, Pricers
from tray_app.service.ingestion.known_homes import absent_homes
from tray_app.service.ingestion.namesakes import merge_namesakes
from tray_app.service.ingestion.reconcile import Reconciler
from tray_app.service.workspace import Workspace

SESSIONS_AT_ONCE = 2000


def settle(workspace: Workspace, pricers: Pricers) -> None:
    ledger = workspace.ledger
    while merging.has_repeated_ids(ledger.db):
        with ledger.writing() as transaction:
            merge_namesakes(transaction, absent_homes(workspace))
    waiting = sources.unsettled_sessions(ledger.db)
    for start in range(0, len(waiting), SESSIONS_AT_ONCE):
        with ledger.writing() as transaction:
            due = copies.load_copies(transaction, waiting[start : start + SESSIONS_AT_ONCE])
            due |= _with_forks(transaction, due)
            bookkeeper = Bookkeeper(transaction, pricers)
            Reconciler(transaction, bookkeeper, None, lambda: False, workspace.now()).settle(due)


def repair(workspace: Workspace, pricers: Pricers) -> None:
    """Takes out what format 1 counted twice, before anything new comes in, and says so."""
    ledger = workspace.ledger
    if not ledger.meta("needs_repair"):
        return
    if (before := ledger.meta("tokens_before_repair")) is None:
        before = reports.total(ledger.db, DayRange()).total_tokens
        with ledger.writing() as transaction:
            transaction.set_meta("tokens_before_repair", before)
    settle(workspace, pricers)
    with ledger.writing() as transaction:
        if (doubled := before - reports.total(ledger.db, DayRange()).total_tokens) > 0:
            intake.add_notice(transaction, "repaired", "", "", workspace.now(), doubled)
        transaction.set_meta("needs_repair", None)


def _with_forks(
    transaction: Transaction, due: Mapping[int, Sequence[Copy]]
) -> dict[int, list[Copy]]:
    """A copy that was continued in two homes shows in the times of its answers."""
    differing = {key: held for key, held in due.items() if may_have_forked(held)}
    if not differing:
        return {}
    names = sources.session_ids(transaction.db, differing)
    answers: dict[int, dict[int, set[float]]] = {key: {} for key in differing}
    for home in sources.all_homes(transaction.db):
        held = [key for key in differing if any(c.home == home.key for c in differing[key])]
        if held and not home.host:
            times = _answer_times(Path(home.path), [names[key] for key in held])
            for key in held:
                if found := times.get(names[key]):
                    answers[key][home.key] = found
    booked = copies.booked_calls(transaction, differing)
    result = {}
    for key, session_copies in differing.items():
        recorded = total_of(booked[key].surely.values()).calls if key in booked else 0
        # Where the bridge saw every answer, nothing is left to estimate.
        if 0 < len(set().union(*answers[key].values())) <= recorded:
            result[key] = [copy._replace(shared=None) for copy in session_copies]
        else:
            result[key] = [
                c for row in by_row(session_copies) for c in with_forks(row, answers[key])
            ]
    return result


def _answer_times(home: Path, session_ids: Sequence[str]) -> dict[str, set[float]]:
    with suppress(UnreadableState), closing(StateTables(home / "state.db")) as tables:
        spans = [Span(name, 0, LATEST_TIME) for name in session_ids]
        found = StateDb(tables, lambda _host: "").answer_times(spans)
        return {span.session_id: set(times) for span, times in found.items()}
    return {}
