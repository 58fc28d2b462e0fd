"""What is left of a plan's window, a balance or a budget, and when it runs out at this pace."""

from typing import NamedTuple

WINDOW, BALANCE, BUDGET = "window", "balance", "budget"


class Limit(NamedTuple):
    kind: str
    provider: str
    """Empty for a budget."""
    name: str
    """The provider's own label; for a budget, its period and scope."""
    used_pct: float | None
    remaining_nano: int | None
    resets_at: float | None
    runs_out_at: float | None
    """At the present pace. None if it lasts until it resets, or the pace is not known."""
    elapsed_pct: float | None
    """How much of its window has passed."""
    as_of: float
