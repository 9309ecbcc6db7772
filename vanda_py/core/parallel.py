"""Runs a function over a stream on several threads, keeping the order."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from queue import SimpleQueue
from typing import Any, TypeVar

from vanda_py.core.errors import VandaError

Item = TypeVar("Item")
Result = TypeVar("Result")

_VALUE, _ERROR, _END = range(3)


def available_cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None, *, ahead: int = 32
) -> Iterator[Result]:
    """Yield `function(item)` for each item, as soon as it and all before it are done.

    Unlike `Executor.map`, this reads only `ahead` items a job ahead and never waits for the next item
    before giving a result, so it serves endless and interactive input. `jobs` defaults to all cores.
    """
    jobs = available_cores() if jobs is None else jobs
    if jobs < 1:
        raise VandaError("the number of jobs must be at least 1")
    if jobs == 1:
        yield from map(function, items)
        return
    stream, reading, taken = iter(items), threading.Lock(), 0
    tickets: SimpleQueue[bool] = SimpleQueue()
    finished: SimpleQueue[tuple[int, int, Any]] = SimpleQueue()
    stopped = threading.Event()

    def work() -> None:
        nonlocal taken
        while tickets.get() and not stopped.is_set():
            try:
                with reading:
                    number, taken = taken, taken + 1
                    item: Any = stopped if stopped.is_set() else next(stream, stopped)
                    if item is stopped:
                        stopped.set()
                        finished.put((number, _END, None))
                        return
                finished.put((number, _VALUE, function(item)))
            except BaseException as error:  # The consumer raises it in its turn.
                finished.put((number, _ERROR, error))

    for _ in range(ahead * jobs + 1):
        tickets.put(True)
    for _ in range(jobs):
        threading.Thread(target=work, daemon=True).start()
    try:
        early: dict[int, tuple[int, Any]] = {}
        for turn in itertools.count():
            while turn not in early:
                number, kind, value = finished.get()
                early[number] = kind, value
            kind, value = early.pop(turn)
            if kind == _END:
                return
            if kind == _ERROR:
                raise value
            tickets.put(True)
            yield value
    finally:
        stopped.set()
        for _ in range(jobs):
            tickets.put(False)
