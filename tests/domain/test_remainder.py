from tray_app.domain.remainder import Account, Mark, accounts_of, raised, remainders, spread
from tray_app.domain.usage import Counts


def calls(n):
    return Counts(calls=n, input_tokens=100 * n)


def mark(n, route=1, purpose="main", itemised=True, first_at=10, last_at=20):
    return Mark(
        purpose=purpose,
        route=route,
        itemised=itemised,
        counts=calls(n),
        first_at=first_at,
        last_at=last_at,
    )


def test_a_mark_never_falls_and_spans_only_its_growth():
    assert raised([mark(3)], [mark(2, last_at=30)], now=99) == [mark(3)]
    assert raised([mark(3)], [mark(4, last_at=30)], now=99) == [mark(4, first_at=20, last_at=30)]


def test_growth_with_no_later_time_is_dated_now():
    assert raised([mark(3)], [mark(4)], now=99) == [mark(4, first_at=20, last_at=99)]


def test_a_sessions_own_total_stays_one_total_when_its_route_changes():
    (after,) = raised([mark(3, itemised=False)], [mark(4, route=2, itemised=False)], now=99)
    assert (after.route, after.counts) == (1, calls(4))


def test_a_sessions_own_total_adds_only_what_its_main_items_lack():
    items = [mark(2), mark(3, route=2), mark(4, purpose="vision")]
    accounts = accounts_of([mark(6, itemised=False), *items])
    assert {account: held.counts for account, held in accounts.items()} == {
        ("main", 1): calls(3),
        ("main", 2): calls(3),
        ("vision", 1): calls(4),
    }


def test_calls_booked_under_another_route_come_off_their_own_purpose_once():
    totals = {("compression", 1): calls(5), ("main", 1): calls(2), ("main", 2): calls(4)}
    totals = {Account(*account): counts for account, counts in totals.items()}
    assert remainders(totals, {Account("main", 3): calls(3)}, {}) == {
        ("compression", 1): calls(5),
        ("main", 1): calls(0),
        ("main", 2): calls(3),
    }


def test_counts_are_spread_over_quarter_hours_with_nothing_lost():
    assert spread(Counts(calls=3, input_tokens=100), [0, 899, 900]) == [
        (899, Counts(calls=2, input_tokens=66)),
        (900, Counts(calls=1, input_tokens=34)),
    ]


def test_with_more_answers_than_calls_each_piece_still_has_a_call():
    times = [0, 1000, 2000, 3000]
    assert spread(calls(2), times) == [(1000, calls(1)), (3000, calls(1))]
    assert spread(calls(1), times) == [(3000, calls(1))]
    assert spread(Counts(input_tokens=7), times) == [(3000, Counts(input_tokens=7))]


def test_a_review_that_hermes_may_not_have_booked_comes_off_no_other_purpose():
    totals, review = {Account("title", 1): calls(1)}, {Account("background_review", 1): calls(1)}
    assert remainders(totals, {}, review) == totals
    assert remainders(totals, review, {}) == {Account("title", 1): calls(0)}


def test_tokens_that_hermes_put_in_another_bucket_add_nothing():
    main = Account("main", 1)
    ours = Counts(calls=1, input_tokens=10, cache_read_tokens=90)
    assert remainders({main: calls(2)}, {main: ours}, {}) == {main: calls(1)}
