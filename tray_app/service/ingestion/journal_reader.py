"""Reads every home's journals on from their cursors, a batch at a time."""

from tray_app.hermes import journal
from tray_app.hermes.homes import Home
from tray_app.hermes.journal_folder import JournalFolder, day_in_name
from tray_app.hermes.records import AnyRecord
from tray_app.ledger.read import sources
from tray_app.ledger.write import intake
from tray_app.service.ingestion.backlog import OnProgress, Progress
from tray_app.service.ingestion.bookkeeper import Bookkeeper, Pricers
from tray_app.service.ingestion.journal_batch import JournalBatch
from tray_app.service.ingestion.known_homes import long_cache, stored_home
from tray_app.service.workspace import Workspace

BATCH_RECORDS = 10_000


class JournalReader:
    def __init__(self, workspace: Workspace, pricers: Pricers) -> None:
        self._workspace = workspace
        self._pricers = pricers

    def read(self, on_progress: OnProgress = lambda _: None) -> None:
        for home in self._workspace.homes_with_journals:
            for folder in self._workspace.journals(home):
                self._read_folder(home, folder, on_progress)

    def _read_folder(self, home: Home, folder: JournalFolder, on_progress: OnProgress) -> None:
        key = stored_home(self._workspace, home).key
        cursors = sources.cursors(self._workspace.ledger.db, key)
        # A file that shrank was replaced. Record numbers make reading it again harmless.
        due = {
            file: sources.Cursor(cursor.position if size >= cursor.size else 0, size)
            for file, size in sorted(folder.sizes().items(), reverse=True)
            if size != (cursor := cursors.get(file, sources.Cursor())).size
        }
        backlog = _unread_bytes(due)
        while due:
            self._read_batch(home, folder, key, due)
            if left := _unread_bytes(due):
                on_progress(Progress(home.profile, 1 - left / backlog))

    def _read_batch(
        self, home: Home, folder: JournalFolder, key: int, due: dict[str, sources.Cursor]
    ) -> None:
        """Takes files from the end of `due`. Cursors move in the same transaction as the rows."""
        batch: list[AnyRecord] = []
        cursors: dict[str, sources.Cursor] = {}
        problems: list[tuple[str, str, int]] = []
        while due and len(batch) < BATCH_RECORDS:
            file, (position, size) = due.popitem()
            try:
                reading = journal.read_on(folder.path / file, position)
            except FileNotFoundError:
                problems.append(("journal_removed", day_in_name(file), 1))
                cursors[file] = sources.Cursor(size, size)
                continue
            except OSError as error:
                problems.append(("unreadable", error.strerror or "", 1))
                continue
            batch += reading.records
            problems += [("rejected", "", reading.rejected), ("too_new", "", reading.too_new)]
            cursors[file] = sources.Cursor(
                reading.position, reading.size if not reading.too_new else size
            )
            if position < reading.position and reading.size < size and not reading.too_new:
                due[file] = sources.Cursor(reading.position, size)
        with self._workspace.ledger.writing() as transaction:
            if batch:
                bookkeeper = Bookkeeper(transaction, self._pricers)
                JournalBatch(transaction, bookkeeper, key, long_cache(home)).book(batch)
            intake.move_cursors(transaction, key, cursors)
            now = self._workspace.now()
            for kind, detail, count in problems:
                if count:
                    intake.add_notice(transaction, kind, home.profile, detail, now, count)


def _unread_bytes(due: dict[str, sources.Cursor]) -> int:
    return sum(cursor.size - cursor.position for cursor in due.values())
