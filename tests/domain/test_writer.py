from hypothesis import given
from hypothesis import strategies as st

from tray_app.domain.writer import NumberRuns


@given(st.lists(st.integers(1, 9), max_size=15))
def test_record_numbers_are_taken_once_in_any_order_and_the_gaps_are_counted(numbers):
    taken, seen = NumberRuns([]), set()
    for number in numbers:
        assert taken.take(number) == (number not in seen)
        seen.add(number)
    assert {number for number in range(11) if number in taken} == seen
    assert taken.missing == max(seen, default=0) - len(seen)
    assert len(taken.runs) == len([number for number in seen if number - 1 not in seen])
