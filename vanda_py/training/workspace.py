"""What a stage of training works with: threads or a cluster, a memory budget, and temporary files."""

from __future__ import annotations

import ctypes
import math
import sys
from collections.abc import Callable, Iterable, Iterator

from vanda_py.formats.files import PathLike
from vanda_py.runtime.parallel import Item, Jobs, Result, Workers, map_in_order, thread_count
from vanda_py.runtime.spill import Folder
from vanda_py.training.budget import BudgetError


class Workspace(Folder):
    """`memory` is in bytes. It covers the whole process, except for mapped files, which the system can drop."""

    def __init__(self, jobs: Jobs = None, memory: int | None = None, scratch: PathLike | None = None) -> None:
        self.cluster = jobs if isinstance(jobs, Workers) else None
        super().__init__(scratch or (self.cluster.scratch if self.cluster else None))
        self.threads, self._memory = thread_count(jobs), memory

    def require(self, size: float, purpose: str, remedy: str = "") -> float:
        """Refuse to go on unless the budget has `size` more bytes. Return how many it has."""
        if self._memory is None:
            return math.inf
        import psutil

        # glibc holds on to what threads have freed, which would count as used.
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)
        usage = psutil.Process().memory_info()
        used = usage.rss - getattr(usage, "shared", 0)
        if used + size > self._memory:
            raise BudgetError(purpose, used + size, remedy)
        return self._memory - used

    def map(self, function: Callable[[Item], Result], shards: Iterable[Item], each: float = 0) -> Iterator[Result]:
        """Yield each shard's result in order. A shard takes `each` bytes, so the budget may allow only a few."""
        most = None
        if each and self._memory is not None:
            # One more result waits while the caller works on it.
            most = max(1, int(self.require(each, "one shard of the corpus") // each) - 1)
        if self.cluster:
            return self.cluster.map(function, shards, 1, most, self.path)
        return map_in_order(function, shards, min(self.threads, most or self.threads), ahead=1)

    def shard_count(self, size: int, largest: int) -> int:
        """Return into how many equal shards of at most `largest` to cut some work, so that no thread idles."""
        return self.threads * max(1, math.ceil(size / largest / self.threads))
