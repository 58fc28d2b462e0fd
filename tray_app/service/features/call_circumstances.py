"""Reads who delegated some calls, which of them looped, and what model is usual."""

from collections.abc import Sequence
from functools import cache

import numpy

from tray_app.domain.days import DayRange
from tray_app.domain.explain.claims import Circumstances
from tray_app.domain.explain.dearer import UsualModels
from tray_app.domain.explain.loops import LEAST_REPEATS, Loop, loops_in
from tray_app.domain.tokens.calls import Array, Calls
from tray_app.domain.usage import MAIN
from tray_app.ledger.read import causes, prices
from tray_app.service.ingestion.bookkeeper import Pricers
from tray_app.service.workspace import Workspace

USUAL_MODEL_DAYS = 28


class CircumstanceReader:
    def __init__(self, workspace: Workspace) -> None:
        self._db = workspace.ledger.db
        self.loops_read: set[Loop] = set()
        pricer = cache(Pricers(workspace).current)
        self._usual_models = UsualModels(
            routes={},
            tokens_before=cache(self._tokens_before),
            schedule=lambda route: pricer().schedule(route),
        )

    def about(self, calls: Calls, *, has_cash: bool, within: int | None = None) -> Circumstances:
        """`within` is the conversation that is explained, if one is."""
        sessions, places = numpy.unique(calls.session, return_inverse=True)
        found = {one.session: one for one in causes.lineages(self._db, sessions.tolist())}
        lineages = [
            found.get(key, causes.Lineage(session=key, head=key, root=key, job=""))
            for key in sessions.tolist()
        ]
        heads = numpy.array([one.head for one in lineages], int)
        roots = numpy.array([within or one.root for one in lineages], int)
        jobs = numpy.array(["" if within else one.job for one in lineages], str)
        routes = prices.routes(self._db)
        return Circumstances(
            routes=routes,
            conversation=roots[places],
            is_subagent=(heads != roots)[places],
            job=jobs[places],
            loop_tool=self._loop_tools(calls, sessions.tolist()),
            has_cash=has_cash,
            usual_models=self._usual_models._replace(routes=routes),
        )

    def _tokens_before(self, day: int) -> dict[int, int]:
        """On the first day, the model that it began with is the usual one."""
        if used := causes.paid_tokens(self._db, DayRange(day - USUAL_MODEL_DAYS, day - 1)):
            return used
        first = causes.first_paid_route(self._db, day)
        return {} if first is None else {first: 1}

    def _loop_tools(self, calls: Calls, sessions: Sequence[int]) -> Array:
        tools = numpy.full(calls.rows, "", object)
        # A loop that takes turns between two runs has each of them half as often.
        for session in causes.with_repeats(self._db, sessions, LEAST_REPEATS // 2 + 1):
            for loop in loops_in(causes.events_of(self._db, [session])):
                first = causes.step_after(self._db, session, loop.first_at)
                last = causes.step_after(self._db, session, loop.last_at)
                if first is None:
                    continue
                rows = (calls.session == session) & (calls.purpose == MAIN)
                rows &= (calls.at >= int(first.at)) & (calls.step >= first.step)
                # A turn that was stopped in its loop has no call after the last repeat.
                if last and last.step >= first.step:
                    rows &= (calls.at <= last.at) & (calls.step <= last.step)
                else:
                    rows &= calls.at <= loop.last_at
                if rows.any():
                    tools[rows] = loop.tool
                    self.loops_read.add(loop)
        return tools.astype(str)
