"""The one collector, used by the tray, by `collect` and by every command that finds it behind."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache

from tray_app import __version__
from tray_app.domain.days import zone_signature
from tray_app.hermes import journal
from tray_app.hermes.homes import Home, file_stamp
from tray_app.hermes.records import AnyRecord
from tray_app.hermes.state_db import StateDb, UnreadableState
from tray_app.ledger.read import sources
from tray_app.ledger.write import intake, marks
from tray_app.ledger.write.transaction import Transaction
from tray_app.service.collector.backlog import OnProgress, Progress, rate_files_stamp
from tray_app.service.collector.journal_batch import JournalBatch
from tray_app.service.collector.reconcile import Reconciler
from tray_app.service.collector.upkeep import upkeep
from tray_app.service.rates.bookkeeper import Bookkeeper, Pricers
from tray_app.service.workspace import Workspace
from tray_app.system.lock import ProcessLock
from tray_app.system.loopback import ask

BATCH_RECORDS = 10_000
BATCH_CHUNKS = 20


class Collector:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._pricers = Pricers(workspace)
        self.lock = ProcessLock(workspace.paths.collector_lock)
        self.state_scan_s = 0.0

    def run_once(self, on_progress: OnProgress, patience_s: float, with_remotes: bool) -> bool:
        """Catch up, or have the process that holds the lock do it."""
        deadline = time.monotonic() + patience_s
        while not self.lock.acquire():
            left_s = deadline - time.monotonic()
            if left_s <= 0:
                return False
            if ask(self._workspace.paths.collector_endpoint, "sync", left_s) is not None:
                return True
            time.sleep(0.02)
        try:
            self.catch_up(on_progress)
            if with_remotes:
                from tray_app.service.remote.hosts import pull_all

                pull_all(self._workspace)
            upkeep(self._workspace, lasting=False)
        finally:
            self.lock.release()
        return True

    def catch_up(self, on_progress: OnProgress, *, with_state: bool = True) -> None:
        workspace, ledger = self._workspace, self._workspace.ledger
        if ledger.meta("zone") != (zone := zone_signature()):
            with ledger.writing() as transaction:
                transaction.move_to_local_days()
                transaction.set_meta("zone", zone)
        if ledger.meta("release") != __version__:
            with ledger.writing() as transaction:
                intake.reopen_cursors(transaction)
                transaction.set_meta("release", __version__)
        if ledger.meta("rate_files") != (stamp := rate_files_stamp(workspace)):
            with ledger.writing() as transaction:
                Bookkeeper(transaction, self._pricers).fill_unpriced(workspace.now())
                transaction.set_meta("rate_files", stamp)
        self.read_journals(on_progress)
        for home in workspace.homes if with_state else ():
            self._read_state(home, on_progress)

    def read_journals(self, on_progress: OnProgress = lambda _: None) -> None:
        for home in self._workspace.homes:
            key = self._stored(home).key
            cursors = sources.cursors(self._workspace.ledger.db, key)
            # A file that shrank was replaced. Record numbers make reading it again harmless.
            due = {
                file: (cursor.position if size >= cursor.size else 0, size)
                for file, size in sorted(home.journal_sizes().items(), reverse=True)
                if size != (cursor := cursors.get(file, sources.Cursor())).size
            }
            backlog = sum(size - position for position, size in due.values())
            while due:
                self._read_batch(home, key, due)
                if left := sum(size - position for position, size in due.values()):
                    on_progress(Progress(home.profile, 1 - left / backlog))

    def _read_batch(self, home: Home, key: int, due: dict[str, tuple[int, int]]) -> None:
        """Takes files from the end of `due`. Cursors move in the same transaction as the rows."""
        batch: list[AnyRecord] = []
        cursors: dict[str, tuple[str, int, int]] = {}
        problems: list[tuple[str, str, int]] = []
        while due and len(batch) < BATCH_RECORDS:
            file, (position, size) = due.popitem()
            try:
                reading = journal.read_on(home.journal / file, position)
            except OSError as error:
                if not isinstance(error, FileNotFoundError):
                    problems.append(("unreadable", error.strerror or "", 1))
                continue
            batch += reading.records
            problems += [("rejected", "", reading.rejected), ("too_new", "", reading.too_new)]
            cursors[file] = (file, reading.position, reading.size if not reading.too_new else size)
            if position < reading.position and reading.size < size and not reading.too_new:
                due[file] = (reading.position, size)
        with self._workspace.ledger.writing() as transaction:
            if batch:
                bookkeeper = Bookkeeper(transaction, self._pricers)
                JournalBatch(transaction, bookkeeper, key, _long_cache(home)).book(batch)
            intake.move_cursors(transaction, key, cursors.values())
            now = self._workspace.now()
            for kind, detail, count in problems:
                if count:
                    intake.add_notice(transaction, kind, home.profile, detail, now, count)

    def _read_state(self, home: Home, on_progress: OnProgress) -> None:
        ledger, stored = self._workspace.ledger, self._stored(home)
        signature = home.state_signature()
        if signature != stored.state_signature or stored.state_error:
            try:
                digests = self._import(home, stored.key, on_progress) if signature else "{}"
            except UnreadableState as error:
                if str(error) != stored.state_error:
                    with ledger.writing() as transaction:
                        intake.note_state_error(transaction, stored.key, str(error))
                return
            with ledger.writing() as transaction:
                intake.note_state(
                    transaction, stored.key, signature, digests, self._workspace.now()
                )
        if unsettled := sources.unsettled_sessions(ledger.db, stored.key):
            with ledger.writing() as transaction:
                reconciler = self._reconciler(transaction, home, None)
                reconciler.settle(marks.load_marks(transaction, unsettled))

    def _import(self, home: Home, key: int, on_progress: OnProgress) -> str:
        workspace = self._workspace
        stamps = [file_stamp(f"{home.state_db}{suffix}") for suffix in ("", "-wal")]
        written_at = max((stamp[0] / 1e9 for stamp in stamps if stamp and stamp[1]), default=0)
        known = sources.state_digests(workspace.ledger.db, key)
        with closing(StateDb(home.state_db, self._pricers.current().routes.provider_at)) as state:
            started = time.perf_counter()
            chunks, digests = state.changed_chunks(known)
            self.state_scan_s = time.perf_counter() - started
            self._take_chunks(
                home, key, state, chunks, on_progress, min(written_at, workspace.now())
            )
            if state.rejected:
                with workspace.ledger.writing() as transaction:
                    notice = ("absurd_totals", home.profile, "", workspace.now(), state.rejected)
                    intake.add_notice(transaction, *notice)
        return digests

    def _take_chunks(
        self,
        home: Home,
        key: int,
        state: StateDb,
        chunks: list[int],
        on_progress: OnProgress,
        changed_at: float,
    ) -> None:
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(state.sessions, chunks[:BATCH_CHUNKS])
            for end in range(BATCH_CHUNKS, len(chunks) + BATCH_CHUNKS, BATCH_CHUNKS):
                readings = coming.result()
                # A call in these totals has reached the journal by now.
                self.read_journals()
                with self._workspace.ledger.writing() as transaction:
                    self._reconciler(transaction, home, state).take(key, readings, changed_at)
                    # The commit is all SQLite's work, so the next batch is read meanwhile.
                    coming = reader.submit(state.sessions, chunks[end : end + BATCH_CHUNKS])
                if len(chunks) > BATCH_CHUNKS:
                    on_progress(Progress(home.profile, min(1, end / len(chunks))))

    def _reconciler(
        self, transaction: Transaction, home: Home, state: StateDb | None
    ) -> Reconciler:
        bookkeeper = Bookkeeper(transaction, self._pricers)
        return Reconciler(transaction, bookkeeper, state, _long_cache(home), self._workspace.now())

    def _stored(self, home: Home) -> sources.StoredHome:
        ledger = self._workspace.ledger
        if str(home.path) not in sources.stored_homes(ledger.db):
            with ledger.writing() as transaction:
                intake.home_key(transaction, str(home.path), home.profile)
                transaction.set_meta("watching_since", self._workspace.now())
        return sources.stored_homes(ledger.db)[str(home.path)]


def _long_cache(home: Home) -> Callable[[], bool]:
    """Whether Hermes is set to one-hour cache writes, for calls whose request was not seen."""

    @cache
    def configured() -> bool:
        if not home.config.is_file():
            return False
        from tray_app.hermes.config_file import optional_section

        return optional_section(home, "prompt_caching").get("cache_ttl") == "1h"

    return configured
