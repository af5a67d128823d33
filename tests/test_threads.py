"""Work on our own threads: its order, its errors, and that none outlives its call."""

import threading

import pytest

from softdebias.threads import Crew, in_order, own_threads, shared_out, thread_count


def test_a_crew_gives_what_ends_first_and_stops_the_rest_on_leaving():
    stopping = threading.Event()
    before = threading.active_count()
    with Crew(stopping.set) as crew:
        slow = crew.start(lambda: stopping.wait(60))
        crew.start(thread_count, threads=3)
        assert crew.wait_for_one() == 3
        assert not slow.done()
    assert slow.result() is True
    assert threading.active_count() == before


def test_shared_out_work_keeps_its_order_and_begins_no_more_after_an_error():
    begun = []

    def inverse(number):
        begun.append(number)
        return 1 / number

    with own_threads(2):
        assert shared_out(inverse, [1, 2, 4, 8]) == [1, 0.5, 0.25, 0.125]
        with pytest.raises(ZeroDivisionError):
            shared_out(inverse, [0] * 100)
    assert begun.count(0) == 2


@pytest.mark.parametrize(("threads", "most", "ahead"), [(1, 9, 1), (4, 0, 1), (4, 2, 2), (3, 9, 3)])
def test_work_in_order_takes_no_more_items_than_it_may_hold(threads, most, ahead):
    items = iter(range(10))
    with own_threads(threads):
        results = in_order(lambda item: -item, items, most)
        assert next(results) == 0
        assert next(items) == ahead
        assert list(results) == [-item for item in range(1, 10) if item != ahead]
