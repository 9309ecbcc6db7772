"""Runs a function over a stream on several threads or on a cluster, keeping the order."""

from __future__ import annotations

import atexit
import functools
import itertools
import os
import threading
import time
import uuid
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from vanda_py.errors import VandaError

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[[Any], Any])

_VALUE, _ERROR, _END = range(3)
_EXIT_SECONDS = 10
_making = threading.RLock()
_calling: weakref.WeakKeyDictionary[threading.Thread, threading.Lock] = weakref.WeakKeyDictionary()


class Workers(ABC):
    """Other processes that can stand in for threads. `Cluster` is the one kind."""

    scratch: Path
    """A folder that they and this process all see."""

    @abstractmethod
    def thread_count(self) -> int:
        """Return how many calls they run at once."""

    @abstractmethod
    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        ahead: int,
        most: int | None = None,
        scratch: Path | None = None,
    ) -> Iterator[Result]:
        """Do the work of `map_in_order`, with at most `most` tasks under way, and perhaps another folder."""


Jobs = int | Workers | None
"""A number of threads, a cluster, or None for all cores."""


class PerProcess(Generic[Function]):
    """The function that `make(*arguments, **options)` returns, made once in each process that calls it.

    Only the recipe travels to a cluster's workers, so each can load a model from its paths and keep it.
    """

    def __init__(self, make: Callable[..., Function], /, *arguments: Any, **options: Any) -> None:
        self._make, self._name = functools.partial(make, *arguments, **options), uuid.uuid4().hex
        self._made: list[Function] = []

    def get(self) -> Function:
        """Return the function, making it if this process has not."""
        if not self._made:
            with _making:
                if not self._made:
                    self._made.append(self._make())
        return self._made[0]

    def __call__(self, item: Any) -> Any:
        return self.get()(item)

    def __getstate__(self) -> tuple[Any, str]:
        return self._make, self._name

    def __setstate__(self, state: tuple[Any, str]) -> None:
        self._make, self._name = state
        with _making:
            self._made = _made_here(self._name)


@functools.lru_cache(maxsize=2)
def _made_here(name: str) -> list[Any]:
    """A worker outlives the runs that it serves, so it keeps only the latest functions."""
    return []


def thread_count(jobs: Jobs) -> int:
    """Return how many calls run at once."""
    count = jobs.thread_count() if isinstance(jobs, Workers) else available_cores() if jobs is None else jobs
    if count < 1:
        raise VandaError("the number of jobs must be at least 1")
    return count


def available_cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs = None, *, ahead: int = 32
) -> Iterator[Result]:
    """Yield `function(item)` for each item, as soon as it and all before it are done.

    Unlike `Executor.map`, this reads only `ahead` items a job ahead and never waits for the next item
    before giving a result, so it serves endless and interactive input. `jobs` is a number of threads,
    by default all cores, or a `Cluster`.
    """
    if isinstance(jobs, Workers):
        yield from jobs.map(function, items, ahead)
        return
    jobs = thread_count(jobs)
    if jobs == 1:
        yield from map(function, items)
        return
    stream, reading, taken = iter(items), threading.Lock(), 0
    tickets: SimpleQueue[bool] = SimpleQueue()
    finished: SimpleQueue[tuple[int, int, Any]] = SimpleQueue()
    stopped = threading.Event()

    def work(calling: threading.Lock) -> None:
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
                with calling:
                    finished.put((number, _VALUE, function(item)))
            except BaseException as error:  # The consumer raises it in its turn.
                finished.put((number, _ERROR, error))

    for _ in range(ahead * jobs + 1):
        tickets.put(True)
    for _ in range(jobs):
        thread = threading.Thread(target=work, args=[calling := threading.Lock()], daemon=True)
        _calling[thread] = calling
        thread.start()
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


@atexit.register
def _finish_calls() -> None:
    """A thread that is inside a kernel when Python shuts down can crash it. One that waits for input does no harm."""
    if threading.current_thread() is not threading.main_thread():
        return  # Python is not shutting down: someone is about to end the process outright.
    deadline = time.monotonic() + _EXIT_SECONDS
    for calling in list(_calling.values()):
        calling.acquire(timeout=max(0, deadline - time.monotonic()))
