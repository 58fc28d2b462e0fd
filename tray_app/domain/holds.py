"""What keeps a model call from starting: the user's stop, or a hard limit that is reached."""

from typing import NamedTuple

from tray_app.domain import name_filter
from tray_app.domain.budgets import Budget, BudgetUse
from tray_app.domain.entry import Entry
from tray_app.domain.session import Session
from tray_app.domain.usage import Route

EVERY_SESSION = ""
# A call that was let through just before a stop can start just after it, and clocks differ.
STARTS_WITHIN_S = 10


class Hold(NamedTuple):
    session_id: str
    """With its subagents and continuations. `EVERY_SESSION` also covers those that start later."""
    host: str = ""
    since: float | None = None
    """Of a stop."""
    use: BudgetUse | None = None
    """Of a hard limit. None for a stop."""
    until: float | None = None
    """When a hard limit's period ends."""

    def was_passed_by(self, call: Entry) -> bool:
        """In a Hermes that cannot be stopped, or on a host where the stop was resumed."""
        started_at = call.at - (call.timing.duration_ms or 0) / 1000
        return self.since is not None and started_at > self.since + STARTS_WITHIN_S

    @property
    def subject(self) -> str:
        """What its lifts are stored under. A stop of every session can be lifted for one."""
        return self.use.budget.subject if self.use else f"stop {self.host} {self.session_id}"


class Question(NamedTuple):
    """A call that is about to start. Empty text is not known, and the ledger may know it."""

    session_id: str
    parent_id: str = ""
    """The session that it is a subagent of, or that it continues after compression."""
    home: str = ""
    profile: str = ""
    source: str = ""
    project: str = ""
    job: str = ""
    provider: str = ""
    model: str = ""

    @classmethod
    def like(cls, session: Session, route: Route | None) -> "Question":
        """A conversation's next call, if it keeps to this route."""
        question = cls(session_id=session.session_id)
        return question._replace(provider=route.provider, model=route.model) if route else question

    def is_under(self, budget: Budget) -> bool:
        """Whether the call will count towards it."""
        if not budget.scope:
            return True
        matching = name_filter.at_path if budget.scope == "project" else name_filter.named
        return bool(matching(budget.target, {budget.scope: getattr(self, budget.scope)}))
