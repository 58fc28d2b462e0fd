"""Follows what a call added to the prompt through the later calls that read it again.

Tables have a row for each call and a column for each part. A conversation's calls are next to each
other, in order, and `starts` marks the calls before which nothing is followed.
"""

import numpy

from tray_app.domain.replay.result_cap import carry_forward
from tray_app.domain.tokens.calls import Array, Calls


def added_tokens(calls: Calls, starts: Array) -> Array:
    """As measured by growth; where the prefix changed, by how much each part grew."""
    before = numpy.roll(calls.tokens, 1, axis=0)
    before[starts] = 0
    is_measured = (calls.previous_tokens > 0) & (starts | calls.new.any(axis=1))
    added: Array = numpy.where(
        is_measured[:, numpy.newaxis], calls.new, (calls.tokens - before).clip(0)
    )
    return added


def cost_of_added(
    tokens: Array, added: Array, cost_nano: Array, added_nano: Array, by: Array, starts: Array
) -> tuple[Array, Array]:
    """The cash and the tokens, in each call, of all that the calls in the mask `by` added.

    A compression does not say which messages it dropped, so a part's messages shrink alike.
    """
    size, is_theirs = numpy.maximum(tokens, 1), by[:, numpy.newaxis]
    shares = is_theirs * added / size
    carried = 1 - added / size
    carried[starts] = 0
    carry_forward(shares, carried)
    of_old = numpy.roll(shares, 1, axis=0)
    of_old[starts] = 0
    return is_theirs * added_nano + of_old * (cost_nano - added_nano), shares * tokens
