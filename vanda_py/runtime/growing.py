"""Arrays and hash tables that grow at the end. What a reader got earlier stays valid."""

from __future__ import annotations

import numpy as np

from vanda_py.runtime.arrays import NONE, Array


class GrowingArray:
    """`array` is the part in use of a buffer that doubles when it is full."""

    def __init__(self, initial: Array) -> None:
        self.array = self._buffer = initial

    def append(self, values: Array) -> None:
        """Add values at the end."""
        size = len(self.array) + len(values)
        if size > len(self._buffer):
            self._buffer = np.empty(max(size, 2 * len(self._buffer)), self.array.dtype)
            self._buffer[: len(self.array)] = self.array
        self._buffer[len(self.array) : size] = values
        self.array = self._buffer[:size]


class GrowingTable:
    """The slots of a hash table of numbered entries."""

    def __init__(self) -> None:
        self.slots = np.full(2, NONE, np.int32)

    def reserve(self, entries: int, inserted: int) -> int:
        """Make room for some entries, and return the first that must be inserted: 0 if the slots are new."""
        if 2 * entries < len(self.slots):
            return inserted
        self.slots = np.full(4 * entries, NONE, np.int32)
        return 0
