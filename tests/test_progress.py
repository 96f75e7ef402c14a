import time

import pytest

from socialcore.common.progress import THREADS, in_threads


def test_threads_keep_the_order_and_only_a_few_items():
    taken = []

    def items():
        for number in range(50):
            taken.append(number)
            yield number

    def slowly(number):
        time.sleep(0.002 * (number % 3))
        return number

    for position, number in enumerate(in_threads(slowly, items())):
        assert number == position
        assert len(taken) <= position + 1 + THREADS
    assert len(taken) == 50


def test_an_error_comes_in_its_turn():
    answers = in_threads(lambda number: 1 / number, [2, 1, 0, 4])
    assert [next(answers), next(answers)] == [0.5, 1]
    with pytest.raises(ZeroDivisionError):
        next(answers)
