"""The slow sweep: a few `stat` calls, and real work only where one of them changed."""

import os
import time
from contextlib import suppress

from tray_app.domain.days import zone_signature
from tray_app.hermes.homes import Home, file_stamp
from tray_app.service import connection
from tray_app.service.collector.backlog import OnProgress, is_settled, rate_files, rate_files_stamp
from tray_app.service.collector.collector import Collector
from tray_app.service.preferences import apply_outside_settings
from tray_app.service.workspace import Workspace
from tray_app.system.loopback import Listener
from tray_app.system.settings_file import Settings

# Scanning a huge state.db may take this share of the time, and no more.
STATE_SCAN_SHARE = 0.01
ZONE_FILE = "/etc/localtime"


class Sweeper:
    def __init__(
        self, workspace: Workspace, listener: Listener, on_progress: OnProgress, is_tray: bool
    ) -> None:
        self._workspace = workspace
        self._listener = listener
        self._on_progress = on_progress
        self._is_tray = is_tray
        self._collector = Collector(workspace)
        self._ledger_file = str(workspace.paths.ledger)
        self._seen: dict[str, object] = {}
        self._state_due_at = 0.0
        self._homes: list[Home] = []
        self._watched: list[str] = []
        self._quiet_stamps: object = None
        self.survey: connection.Survey | None = None

    @property
    def is_leading(self) -> bool:
        """Without the collector's lock, this process only reads the ledger."""
        return self._collector.lock.held

    def forget(self) -> None:
        self._seen.clear()
        self._quiet_stamps = None

    def close(self) -> None:
        self._collector.lock.release()

    def read_journals(self) -> None:
        if self.is_leading:
            self._collector.journals.read(self._on_progress)

    def sweep(self, *, forced: bool) -> bool:
        """False if no file has changed since a sweep that left nothing to do."""
        if not forced and self._stamps() == self._quiet_stamps:
            return False
        self._homes, self._watched = self._workspace.homes, _watched_files(self._workspace)
        stamps, self._quiet_stamps = self._stamps(), None
        self._follow_setup()
        if self.is_leading and self._follow_sources(forced) and not self._awaits_restart:
            self._quiet_stamps = stamps
        return True

    @property
    def _awaits_restart(self) -> bool:
        return bool(self.survey and self.survey.to_restart)

    def _stamps(self) -> object:
        journals = [home.journal_sizes() for home in self._homes]
        return (
            _inode(self._ledger_file),
            _inode(ZONE_FILE),
            journals,
            *map(file_stamp, self._watched),
        )

    def _follow_setup(self) -> None:
        workspace, homes = self._workspace, self._workspace.homes
        if self._changed("ledger file", _inode(self._ledger_file)):
            workspace.close()  # A back-up may have been put in its place.
            self._seen.pop("sources", None)
        if self._is_tray and self._changed("tray", True):
            self._listener.publish(workspace.paths.tray_endpoint)
        leading = self.is_leading or (bool(workspace.ledger) and self._collector.lock.acquire())
        installs = [file_stamp(path) for home in homes for path in (home.config, home.plugin)]
        setup = (homes, installs, leading, workspace.settings)
        if self._changed("setup", setup) or self._awaits_restart:
            self._set_up()

    def _follow_sources(self, forced: bool) -> bool:
        """True once all of them are in the ledger."""
        workspace = self._workspace
        files = [(home.journal_sizes(), home.state_signature()) for home in workspace.homes]
        sources = (files, rate_files_stamp(workspace), zone_signature())
        if forced or sources != self._seen.get("sources"):
            now = time.monotonic()
            with_state = forced or now >= self._state_due_at
            self._collector.catch_up(self._on_progress, with_state=with_state)
            if with_state:
                self._state_due_at = now + self._collector.states.scan_s / STATE_SCAN_SHARE
                self._seen["sources"] = sources if is_settled(workspace) else None
        return sources == self._seen.get("sources")

    def _set_up(self) -> None:
        workspace = self._workspace
        if self.is_leading:
            self._listener.publish(workspace.paths.collector_endpoint)
            for home in workspace.homes:
                # The sweep still covers a home that cannot be written to.
                with suppress(OSError):
                    if home.plugin.exists():
                        self._listener.publish(home.bridge_data / "endpoint")
        before, self._seen["settings"] = self._seen.get("settings"), workspace.settings
        if isinstance(before, Settings):
            apply_outside_settings(workspace, before)
        self.survey = connection.survey(workspace)

    def _changed(self, name: str, value: object) -> bool:
        before, self._seen[name] = self._seen.get(name), value
        return before != value


def _watched_files(workspace: Workspace) -> list[str]:
    """A folder's stamp changes when a file in it comes or goes."""
    paths: list[object] = [workspace.paths.settings, ZONE_FILE, *rate_files(workspace)]
    for root in workspace.roots:
        paths += [root, root / "profiles"]
    for home in workspace.homes:
        paths += [home.config, home.plugin, home.state_db, f"{home.state_db}-wal"]
    return list(map(str, paths))


def _inode(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
