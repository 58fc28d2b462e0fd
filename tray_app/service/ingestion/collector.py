"""The one collector, used by the tray, by `collect` and by every command that finds it behind."""

from tray_app import __version__
from tray_app.domain.zone import local_zone, zone_signature
from tray_app.ledger.write import intake
from tray_app.service.ingestion.backlog import OnProgress, rate_files_stamp
from tray_app.service.ingestion.bookkeeper import Bookkeeper, Pricers
from tray_app.service.ingestion.journal_reader import JournalReader
from tray_app.service.ingestion.rereading import reread_answers
from tray_app.service.ingestion.settling import repair, settle
from tray_app.service.ingestion.state_reader import StateReader
from tray_app.service.workspace import Workspace
from tray_app.system.lock import ProcessLock


class Collector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pricers = Pricers(workspace)
        self.lock = ProcessLock(workspace.paths.collector_lock)
        self.journals = JournalReader(workspace, self._pricers)
        self.states = StateReader(workspace, self._pricers, self.journals)

    def catch_up(self, on_progress: OnProgress) -> None:
        workspace, ledger = self._workspace, self._workspace.ledger
        self._adopt_local_zone()
        if ledger.meta("release") != __version__:
            with ledger.writing() as transaction:
                intake.reopen_cursors(transaction)
                transaction.set_meta("release", __version__)
        if ledger.meta("rate_files") != (stamp := rate_files_stamp(workspace)):
            with ledger.writing() as transaction:
                Bookkeeper(transaction, self._pricers).fill_unpriced(workspace.now())
                transaction.set_meta("rate_files", stamp)
        repair(workspace, self._pricers)
        reread_answers(workspace, self._pricers)
        self.journals.read(on_progress)
        for home in workspace.homes:
            self.states.read(home, on_progress)
        settle(workspace, self._pricers)

    def _adopt_local_zone(self) -> None:
        ledger, signature = self._workspace.ledger, zone_signature()
        has_moved = ledger.meta("zone") != signature
        if has_moved or ledger.meta("zone_offsets") is None:
            with ledger.writing() as transaction:
                if has_moved:
                    transaction.move_days_to(local_zone())
                transaction.set_meta("zone", signature)
                transaction.set_meta("zone_offsets", local_zone().as_text())
