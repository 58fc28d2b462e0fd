"""Estimates what the prompts of imported calls held, from the sizes of their messages."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from tray_app.domain.entry import Entry
from tray_app.domain.remainder import MESSAGE_LAG_S
from tray_app.domain.tokens.attribution import MOST_PLAUSIBLE, Split, apportion, usual_ratio
from tray_app.domain.tokens.categories import RESULT, TOOLSET, UNATTRIBUTED
from tray_app.domain.usage import MAIN

SYSTEM = "system:guidance"
# Hermes keeps no schemas, so they are what the text leaves, within what is usual for one call.
USUAL_SCHEMA_TOKENS, SCHEMA_SPREAD_TOKENS, MOST_SCHEMA_TOKENS = 12_000, 10_000, 100_000
TEXT_SPREAD = 0.15
# Hermes cuts text at about this size. More is an image, whose bytes say nothing of its tokens.
LARGEST_MESSAGE_BYTES = 100_000
STORED_AT_ONCE_S = 0.01


class Message(NamedTuple):
    at: float
    role: str
    tool: str
    text_bytes: int
    tool_call_bytes: int
    is_compacted: bool


class Transcript(NamedTuple):
    """The sizes of a session's messages, in the order in which Hermes stored them."""

    system_bytes: int
    messages: Sequence[Message]


def estimated_split(entry: Entry, transcript: Transcript) -> Split | None:
    """Of the calls that ended at the entry's time. None if there is nothing to go by."""
    if entry.purpose != MAIN or not entry.usage.prompt_tokens:
        return None
    stretches = _stretches(transcript.messages)
    times = [messages[place].at for messages, places in stretches for place in places]
    end = bisect_right(times, entry.at + MESSAGE_LAG_S)
    first = max(0, end - max(1, entry.calls))
    sent: Counter[str] = Counter()
    new: Counter[str] = Counter()
    passed = 0
    for messages, places in stretches:
        wanted = range(max(0, first - passed), min(len(places), end - passed))
        passed += len(places)
        for number, (start, stop) in enumerate(pairwise([0, *places])):
            if readers := len(range(max(number, wanted.start), wanted.stop)):
                for part, size in _sizes(messages[start:stop]).items():
                    sent[part] += size * readers
                    if number in wanted:
                        new[part] += size
    if not sent.total():
        return None
    # Some calls leave no message, so those that did stand for all.
    calls = max(1, entry.calls)
    text = {part: size * usual_ratio(part) / (end - first) for part, size in sent.items() if size}
    billed = entry.usage.prompt_tokens
    tokens = apportion(billed, _weights(text, transcript.system_bytes, billed / calls))
    first_sent = {part: tokens[part] * new[part] // sent[part] for part in text}
    if first == 0:
        first_sent |= {part: tokens[part] // calls for part in tokens.keys() - text.keys()}
    return Split(tokens=tokens, new=first_sent)


class _Stretch(NamedTuple):
    """The messages between two compressions."""

    messages: list[Message]
    answer_places: list[int]


def _stretches(messages: Sequence[Message]) -> list[_Stretch]:
    """Compression stores again the messages that it keeps: with their old times, or all at once."""
    stretches: list[_Stretch] = []
    latest_at, began_at, previous = 0.0, 0.0, None
    for message in messages:
        if (
            previous is None
            or (previous.is_compacted and not message.is_compacted)
            or message.at <= messages[0].at < previous.at
        ):
            stretches.append(_Stretch(messages=[], answer_places=[]))
            began_at = message.at
        current = stretches[-1]
        is_copy = len(stretches) > 1 and message.at <= max(latest_at, began_at + STORED_AT_ONCE_S)
        if message.role == "assistant" and not is_copy:
            current.answer_places.append(len(current.messages))
            latest_at = message.at
        current.messages.append(message)
        previous = message
    return stretches


def _sizes(messages: Iterable[Message]) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for message in messages:
        if message.role in ("user", "assistant", "tool"):
            part = RESULT + message.tool if message.role == "tool" else message.role
            sizes[part] += min(message.text_bytes, LARGEST_MESSAGE_BYTES)
            sizes["tool_calls"] += message.tool_call_bytes
    return sizes


def _weights(messages: dict[str, float], system_bytes: int, billed: float) -> dict[str, float]:
    """For one call. The less sure of two guesses takes the more of what they miss the bill by."""
    text = {**messages, SYSTEM: system_bytes * usual_ratio(SYSTEM)} if system_bytes else messages
    guess = sum(text.values())
    doubt = SCHEMA_SPREAD_TOKENS**2 / (SCHEMA_SPREAD_TOKENS**2 + (TEXT_SPREAD * guess) ** 2)
    schemas = USUAL_SCHEMA_TOKENS + doubt * (billed - guess - USUAL_SCHEMA_TOKENS)
    schemas = min(max(0, schemas), billed)
    scale = min((billed - schemas) / guess, MOST_PLAUSIBLE)
    weights = {part: tokens * scale for part, tokens in text.items()}
    if system_bytes and schemas <= MOST_SCHEMA_TOKENS:
        weights[TOOLSET] = schemas
    if (rest := billed - sum(weights.values())) >= 1:
        weights[UNATTRIBUTED] = rest
    return weights
