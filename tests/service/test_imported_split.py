import random

import pytest

from tests.rigs.sources import DAY, NOON

SYSTEM_BYTES = 12_500  # 3,000 tokens
# One question of 240 tokens, and two results of 6,000 and 300.
MESSAGES = [
    ("user", None, 1000),
    ("assistant", None, 0),
    ("tool", "read_file", 20_000),
    ("assistant", None, 0),
    ("tool", "terminal", 1000),
    ("assistant", None, 0),
]
PROMPT_TOKENS = 3 * (3000 + 12_000 + 240) + 2 * 6000 + 300


@pytest.fixture
def state(tray):
    state = tray.state()
    state.db.executescript("""
        ALTER TABLE sessions ADD COLUMN system_prompt;
        ALTER TABLE messages ADD COLUMN tool_name;
        ALTER TABLE messages ADD COLUMN compacted DEFAULT 0;
    """)
    return state


def store(state, messages, session="s1", at=NOON - 60, compacted=0):
    for number, (role, tool, size) in enumerate(messages):
        text = ("secret" * size)[:size]
        row = (session, role, text, at + number, tool, compacted)
        state.db.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?, ?)", row)


def book(state, usage=(PROMPT_TOKENS, 0, 0, 0, 0), calls=3, session="s1", at=NOON):
    state.book(usage, at, session, calls=calls, message=False)
    state.session(session, system_prompt="s" * SYSTEM_BYTES)


def split(tray, days="all"):
    document = tray("tokens", "--range", days)
    shares = {c["id"]: c["tokens"] for c in document["categories"]}
    shares |= {result["tool"]: result["tokens"] for result in document["tool_results"]}
    return {name: tokens for name, tokens in shares.items() if tokens}


EXPECTED = {
    "system_prompt": 9000,
    "tool_schemas.builtin": 36_000,
    "history.user": 720,
    "tool_results": 12_300,
    "read_file": 12_000,
    "terminal": 300,
}


def test_each_message_counts_for_every_later_call_and_no_text_is_kept(tray, state):
    store(state, MESSAGES)
    book(state)
    assert split(tray) == EXPECTED
    assert not any(c["exact"] for c in tray("tokens")["categories"] if c["tokens"])
    assert "secret" not in "".join(tray.workspace().ledger.db.iterdump())


def test_a_system_prompt_that_is_stored_by_its_hash_counts_alike(tray, state):
    store(state, MESSAGES)
    book(state)
    state.db.executescript("""
        CREATE TABLE system_prompts AS SELECT 'h' hash, system_prompt prompt FROM sessions;
        ALTER TABLE sessions ADD COLUMN system_prompt_hash DEFAULT 'h';
        UPDATE sessions SET system_prompt = NULL;
    """)
    assert split(tray) == EXPECTED


def test_without_the_system_prompt_the_rest_stays_unattributed(tray, state):
    store(state, MESSAGES)
    book(state)
    state.session(system_prompt=None)
    shares = split(tray)
    assert shares["unattributed"] == pytest.approx(45_000, rel=0.01)
    assert shares["read_file"] == pytest.approx(12_000, rel=0.01)


def test_compression_ends_the_rereading(tray, state):
    store(state, MESSAGES[:4], compacted=1)
    store(state, MESSAGES[:2], at=NOON - 30)
    book(state, (3 * (3000 + 12_000 + 240) + 6000, 0, 0, 0, 0))
    assert split(tray)["read_file"] == 6000


def test_a_session_that_goes_on_the_next_day_has_that_days_prompts(tray, state):
    store(state, MESSAGES[:2], at=NOON - DAY - 5)
    book(state, (15_240, 0, 0, 0, 0), calls=1, at=NOON - DAY)
    tray.total()
    store(state, MESSAGES[2:], at=NOON - 4)
    book(state, (PROMPT_TOKENS - 15_240, 0, 0, 0, 0), calls=2)
    assert split(tray) == EXPECTED
    assert split(tray, "today")["system_prompt"] == 6000


def test_the_parts_sum_to_the_bill_whatever_the_messages(tray, state):
    chance = random.Random(7)
    kinds = [("user", None), ("assistant", None), ("tool", "a"), ("tool", None), ("other", None)]
    for number in range(60):
        session, at = f"s{number}", NOON - chance.randrange(3 * DAY)
        sizes = [chance.choice((0, 5, 3000, 150_000)) for _ in range(chance.randrange(12))]
        store(state, [(*chance.choice(kinds), size) for size in sizes], session, at - 20)
        usage = [chance.choice((0, 1, 900, 40_000, 10**7)) for _ in range(4)]
        book(state, (*usage, 0), chance.randrange(9), session, at)
    document, total = tray("tokens", "--range", "all"), tray.total()
    categories = document["categories"]
    assert min(c["tokens"] for c in categories) >= 0 <= min(c["cost_usd"] for c in categories)
    assert (
        sum(c["tokens"] for c in categories) == document["prompt_tokens"] + total["output_tokens"]
    )
    assert sum(c["cost_usd"] for c in categories) == pytest.approx(total["cost_usd"], abs=1e-7)


def test_a_replay_does_not_cap_a_sum_of_results(tray, state):
    store(state, MESSAGES)
    book(state)
    assert tray("replay", "--cap-tool-results", 500)["saved_tokens"] == 0
