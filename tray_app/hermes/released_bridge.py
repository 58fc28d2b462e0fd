"""The calls that a format-1 bridge records though Hermes 0.22 never made them."""

from collections.abc import Iterable
from itertools import pairwise

from tray_app.domain.usage import MAIN
from tray_app.hermes.records import Call

SAME_MOMENT_SECONDS = 1


def false_calls(calls: Iterable[Call]) -> list[Call]:
    released = sorted((call for call in calls if call.v == 1), key=lambda c: (c.session, c.at))
    echoes = [later for earlier, later in pairwise(released) if _is_echo(later, of=earlier)]
    return echoes + [call for call in released if _is_false_failure(call)]


def _is_echo(call: Call, of: Call) -> bool:
    if call.session != of.session or call.at - of.at > SAME_MOMENT_SECONDS:
        return False
    is_whole_mixture = call.provider == "moa" and of.purpose == "moa_aggregator"
    is_seen_again_after_reload = (
        call.writer != of.writer
        and call.purpose == of.purpose == MAIN
        and call.step == of.step
        and bool(call.booked)
        and not of.booked
        and (call.duration_ms or 0) > (call.at - of.at) * 1000
    )
    return is_whole_mixture or is_seen_again_after_reload


def _is_false_failure(call: Call) -> bool:
    """Under host isolation the middleware is refused its call at once, and Hermes makes it."""
    return call.outcome == "error" and call.duration_ms == 0 and call.http_status is None
