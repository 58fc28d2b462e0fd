"""Asks what is left in a thread of its own: Hermes takes seconds to start and to answer."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing

from tray_app.domain.i18n import N_
from tray_app.service.features.quotas import is_time_to_ask, refresh_quotas
from tray_app.service.workspace import Workspace

NAME = N_("Plan quota")


class QuotaAsker:
    def __init__(self, workspace: Workspace, on_answer: Callable[[], None]) -> None:
        self._workspace = workspace
        self._on_answer = on_answer
        self._round: Future[None] | None = None

    def start(self) -> None:
        """Raises what the last round raised, so that the loop reports it like any job's."""
        if self._round and not self._round.done():
            return
        last, self._round = self._round, None
        if last:
            last.result()
        if is_time_to_ask(self._workspace):
            self._round = Future()
            # Not an executor's thread, which quitting would wait for.
            threading.Thread(target=self._ask, args=[self._round], daemon=True).start()

    def _ask(self, outcome: "Future[None]") -> None:
        try:
            with closing(self._workspace.another()) as workspace:
                refresh_quotas(workspace)
            self._on_answer()
        except Exception as error:  # noqa: BLE001
            outcome.set_exception(error)
        else:
            outcome.set_result(None)
