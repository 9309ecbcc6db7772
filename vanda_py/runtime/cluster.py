"""Runs on a Dask cluster what would otherwise run on threads.

A task carries all that it needs, so Dask can run it again elsewhere when a worker dies. Large arrays
are the exception: they lie in a shared folder as raw bytes, which workers map into memory.
"""

from __future__ import annotations

import contextlib
import functools
import pickle
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from vanda_py.errors import VandaError, progress
from vanda_py.runtime.parallel import Item, Result, Workers, map_in_order
from vanda_py.runtime.spill import Folder, Stored

_CONNECT_SECONDS = 10
_LARGE_BYTES = 1 << 16
_FEWEST_TASKS = 16  # Under way at once, which leaves some for workers that join later.


class Cluster(Workers):
    """A connection to the Dask scheduler at `address`. Pass it as `jobs`, and close it or use it in `with`.

    Workers must see the folder `scratch` under the same path. They and the scheduler run what this
    process sends, and the reverse, so all must trust one another.
    """

    def __init__(self, address: str, scratch: str | PathLike[str] = ".") -> None:
        try:
            import distributed.comm.addressing
        except ImportError:
            raise VandaError("a cluster needs Dask; install vanda-py with the extra [cluster]") from None
        self.address, self.scratch = address, Path(scratch).resolve()
        try:
            # A client that meets a malformed address hangs when it is closed.
            distributed.comm.addressing.get_address_host_port(address)
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise VandaError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def close(self) -> None:
        """Disconnect. The cluster drops unfinished tasks, and goes on running."""
        self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def thread_count(self) -> int:
        """Return the number of the workers' threads, once there is a worker."""
        with self._failures():
            while not (count := sum(self._client.nthreads().values())):
                progress.info(f"waiting for a worker to join {self.address}")
                self._client.wait_for_workers(1)
        return int(count)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        ahead: int,
        most: int | None = None,
        scratch: Path | None = None,
    ) -> Iterator[Result]:
        """Do the work of `map_in_order`, with up to `ahead` items in a task and `most` tasks under way."""
        tasks = max(2 * self.thread_count(), _FEWEST_TASKS)
        with Folder(scratch or self.scratch) as folder:
            run = functools.partial(self._run, _Parcel.of(function, folder))
            for outcome in map_in_order(run, _batches(items, ahead), min(tasks, most or tasks), ahead=1):
                yield from outcome.results
                if outcome.error:
                    raise outcome.error

    def _run(self, function: _Parcel, batch: list[Any]) -> _Outcome:
        with self._failures():
            future = self._client.submit(_work, _version(), function, _Parcel.of(batch), pure=False)
            outcome: _Outcome = future.result()
        return outcome

    @contextlib.contextmanager
    def _failures(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker:
            raise VandaError("one task killed worker after worker; they may need more memory") from None
        except (CancelledError, ClosedClientError, OSError):
            raise VandaError(f"the connection to the Dask scheduler at {self.address} was lost") from None


@dataclass(frozen=True)
class _Parcel:
    """An object on its way to a worker. The pickle goes by Dask's connections, and never by a file."""

    pickled: bytes
    buffers: list[Stored]

    @staticmethod
    def of(value: object, folder: Folder | None = None) -> _Parcel:
        import cloudpickle

        buffers: list[Stored] = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if folder is None or buffer.raw().nbytes < _LARGE_BYTES:
                return True
            buffers.append(folder.store(np.frombuffer(buffer.raw(), np.uint8)))
            return False

        return _Parcel(cloudpickle.dumps(value, 5, stays_inside), buffers)

    def open(self) -> Any:
        return pickle.loads(self.pickled, buffers=[each.load().data for each in self.buffers])


@dataclass
class _Outcome:
    results: list[Any]
    error: Exception | None = None


@functools.cache
def _version() -> str:
    from importlib.metadata import version

    return version("vanda-py")


def _work(version: str, function: _Parcel, batch: _Parcel) -> _Outcome:
    """On a worker. An error is returned, so that the results before it are not lost."""
    outcome = _Outcome([])
    try:
        if version != _version():
            raise VandaError(f"a worker has vanda-py {_version()}, but this process has {version}")
        outcome.results.extend(map(function.open(), batch.open()))
    except FileNotFoundError as error:
        outcome.error = VandaError(f"a worker cannot see {error.filename}; it must be on a shared file system")
    except Exception as error:
        outcome.error = error
    return outcome


def _batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Group the items that are ready. None waits for a later one, since input may be interactive."""
    if size == 1:
        yield from ([item] for item in items)
        return
    ready: queue.SimpleQueue[Any] = queue.SimpleQueue()
    room, stopped, failures = threading.Semaphore(2 * size), threading.Event(), []

    def read() -> None:
        try:
            for item in items:
                ready.put(item)
                if room.acquire() and stopped.is_set():
                    return
        except BaseException as error:  # The consumer raises it in its turn.
            failures.append(error)
        ready.put(stopped)

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            batch = [ready.get() for _ in range(max(1, min(size, ready.qsize())))]
            if batch[-1] is stopped:
                break
            room.release(len(batch))
            yield batch
        if batch[:-1]:
            yield batch[:-1]
        if failures:
            raise failures[0]
    finally:
        stopped.set()
        room.release()
