import itertools
import subprocess
import sys
import threading

import pytest

import vanda_py as vp


def test_order_is_kept_when_a_later_item_finishes_first():
    second_done = threading.Event()

    def work(number):
        assert second_done.wait(30) if number == 0 else second_done.set() is None
        return -number

    assert list(vp.map_in_order(work, range(500), 3)) == [-number for number in range(500)]


def test_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    assert list(itertools.islice(vp.map_in_order(abs, numbers, 2), 10)) == list(range(10))
    assert next(numbers) < 100


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize("in_input", [False, True])
def test_an_error_comes_in_its_turn(jobs, in_input):
    numbers = [1, 2, 0, 3]
    results = (
        vp.map_in_order(abs, (6 // n for n in numbers), jobs)
        if in_input
        else vp.map_in_order(lambda n: 6 // n, numbers, jobs)
    )
    assert [next(results), next(results)] == [6, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_python_does_not_shut_down_under_a_running_call():
    script = """
import threading, time, vanda_py as vp
started = threading.Event()

def work(number):
    if number:
        started.set()
        time.sleep(0.3)
        print("finished", flush=True)
    started.wait()

next(vp.map_in_order(work, range(2), 2))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "finished\n"
