import shutil
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rigs.sources import NOON
from tests.rigs.tray import Tray

COUNT = st.integers(1, 5000)
CALLS = st.fixed_dictionaries(
    {
        "session": st.sampled_from(["s1", "s2", "s3"]),
        "model": st.sampled_from(["house", "dear"]),
        "usage": st.tuples(COUNT, COUNT, COUNT, COUNT, st.just(0)),
        "kind": st.sampled_from(["both", "both", "unrecorded", "title", "review", "cut"]),
    }
)
NANO_RATES = (2000, 200, 2500, 10_000)


@settings(max_examples=60)
@given(st.lists(CALLS, min_size=1, max_size=8), st.booleans(), st.randoms(use_true_random=False))
def test_any_order_and_repetition_with_clearings_ends_in_the_same_totals(calls, itemises, rng):
    with tempfile.TemporaryDirectory() as folder:
        tray = Tray(Path(folder))
        tray.now = NOON + 10 * 3600
        tray.price_house()
        tray.price_house("dear", times=10 if itemises else 1)
        journal, state = tray.journal(), tray.state(itemises=itemises)
        calls = [call for call in calls if itemises or call["kind"] != "title"]
        lines, bookings = [], []
        for n, call in enumerate(calls):
            usage, at, session, kind = call["usage"], NOON + 60 * n, call["session"], call["kind"]
            if kind in ("both", "review", "cut"):
                purpose = "background_review" if kind == "review" else "main"
                fields = {"purpose": purpose, "outcome": "cut" if kind == "cut" else "ok"}
                lines.append(journal.call_line(usage, at, session, model=call["model"], **fields))
            if kind == "both":
                lines.append(
                    journal.line("supplement", at, session, call=journal.number, usage=usage)
                )
            if kind in ("both", "unrecorded", "title"):
                bookings.append((usage, at, session, "title" * (kind == "title"), call["model"]))
        lines += rng.sample(lines, len(lines) // 2)
        rng.shuffle(lines)
        steps = ["line"] * len(lines) + ["book"] * len(bookings) + ["read"] * 6 + ["clear"] * 2
        rng.shuffle(steps)
        for step in steps:
            if step == "line":
                journal.write(lines.pop())
            elif step == "book":
                *booking, model = bookings.pop(0)
                state.book(*booking, model=model)
            elif step == "read":
                tray.total()
            else:
                tray("clear-history", "--yes")
        total = tray.total()
        tray.close()

    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    assert total["calls"] == len(calls)
    assert [total[name] for name in names] == [sum(c["usage"][n] for c in calls) for n in range(4)]
    nano = sum(
        count * rate * (10 if call["model"] == "dear" and itemises else 1)
        for call in calls
        for count, rate in zip(call["usage"], NANO_RATES, strict=False)
    )
    assert total["cost_usd"] == nano / 1e9


LABELLED = st.fixed_dictionaries(
    {
        "session": st.sampled_from(["s1", "s2"]),
        "usage": st.tuples(COUNT, COUNT, COUNT, COUNT, st.just(0)),
        "is_recorded": st.booleans(),
        "purpose": st.sampled_from(["main", "compression", "moa_reference", "unknown"]),
        "task": st.sampled_from(["", "compression", "background_review", "new_in_2028"]),
        "models": st.tuples(*[st.sampled_from(["house", "other"])] * 2),
    }
)


@settings(max_examples=60)
@given(st.lists(LABELLED, min_size=1, max_size=6), st.randoms(use_true_random=False))
def test_renames_copies_and_disagreement_about_labels_change_no_total(calls, rng):
    with tempfile.TemporaryDirectory() as folder:
        tray = Tray(Path(folder))
        tray.now, profiles, name = NOON + 10 * 3600, tray.home / "profiles", "p"
        journal = tray.journal(name)
        lines, bookings = [], []
        for n, call in enumerate(calls):
            usage, at, (ours, theirs) = call["usage"], NOON + 20 * n, call["models"]
            if call["is_recorded"]:
                labels = {"purpose": call["purpose"], "model": ours}
                lines.append(journal.call_line(usage, at, call["session"], **labels))
            bookings.append((usage, at, call["session"], call["task"], theirs))
        rng.shuffle(lines)
        steps = ["line"] * len(lines) + ["book"] * len(bookings) + ["read"] * 5
        steps += ["rename", "rename", "copy", "copy", "clear"]
        rng.shuffle(steps)
        for place, step in enumerate(steps):
            if step == "line":
                tray.journal(name, writer=journal.writer).write(lines.pop())
            elif step == "book":
                *booking, model = bookings.pop(0)
                state = tray.state(name)
                state.book(*booking, model=model)
                state.db.close()
            elif step == "rename":
                name = (profiles / name).rename(profiles / f"{rng.choice('az')}{place}").name
            elif step == "copy":
                left_out = shutil.ignore_patterns(rng.choice(["state.db*", "plugin-data", "none"]))
                copy = profiles / f"{rng.choice('az')}{place}"
                shutil.copytree(profiles / name, copy, ignore=left_out)
            elif step == "read":
                assert tray.total()["calls"] <= len(calls)
            else:
                tray("clear-history", "--yes")
        total = tray.total()
        tray.close()

    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
    assert total["calls"] == len(calls)
    assert [total[name] for name in names] == [sum(c["usage"][n] for c in calls) for n in range(4)]
