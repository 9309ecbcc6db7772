"""Flat arrays: record types, rows of unequal length, and scratch space for kernels."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vanda_py.errors import LimitError

Array = NDArray[Any]
Space = TypeVar("Space")

NONE = -1
"""The index of nothing."""

OUT_OF_SPACE = -1
"""What a kernel returns in place of a count when it needs larger arrays."""


def record(**fields: DTypeLike) -> np.dtype[Any]:
    """Return an aligned record type with the given fields."""
    return np.dtype(list(fields.items()), align=True)


def offsets_of(lengths: Array) -> Array:
    """Return where each of some consecutive rows starts, and where the last one stops."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Array, lengths: Array) -> Array:
    """Concatenate `range(start, start + length)` over all pairs."""
    offsets = offsets_of(lengths)
    indices = np.repeat(starts - offsets[:-1], lengths)
    indices += np.arange(len(indices))
    return indices


def run_starts(ordered: Array) -> Array:
    """Return the positions at which a run of equal values begins."""
    begins = np.ones(len(ordered), bool)
    begins[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(begins)


def copy_records(records: Array) -> Array:
    """Copy a record array as bytes, which is many times faster than NumPy's copy by field."""
    return records.view(np.uint8).copy().view(records.dtype)


class Ragged(NamedTuple):
    """Rows of unequal length: row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    values: Array

    @staticmethod
    def from_rows(rows: Sequence[Sequence[Any]], dtype: DTypeLike = np.int32) -> Ragged:
        """Pack Python sequences."""
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        return Ragged(offsets, np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]))

    @staticmethod
    def from_owners(owners: Array, values: Array, size: int) -> Ragged:
        """Pack values that are in the order of the rows that own them."""
        return Ragged(offsets_of(np.bincount(owners, minlength=size)), values)

    @staticmethod
    def stack(parts: Iterable[Ragged]) -> Ragged:
        """Put the rows of several after one another."""
        parts = list(parts)
        lengths = np.concatenate([part.lengths for part in parts])
        dtype = parts[0].values.dtype
        as_bytes = [np.ascontiguousarray(part.values, dtype).view(np.uint8) for part in parts]
        return Ragged(offsets_of(lengths), np.concatenate(as_bytes).view(dtype))

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        """The length of each row."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> Array:
        """The row of each value."""
        return np.repeat(np.arange(self.size, dtype=np.int32), self.lengths)

    @property
    def positions(self) -> Array:
        """The position of each value in its row."""
        return ranges(np.zeros(self.size, np.int64), self.lengths)

    def row(self, index: int) -> list[Any]:
        """Return one row as Python values."""
        values: list[Any] = self.values[self.offsets[index] : self.offsets[index + 1]].tolist()
        return values

    def rows(self) -> list[list[Any]]:
        """Return all rows as Python values."""
        values = self.values.tolist()
        return [values[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def take(self, rows: Array) -> Ragged:
        """Return the given rows, in that order."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(offsets_of(lengths), self.values[ranges(starts, lengths)])

    def where(self, keep: Array) -> Ragged:
        """Drop the values at which a mask is false."""
        return Ragged(offsets_of(keep)[self.offsets], self.values[keep])

    def substitute(self, table: Ragged) -> Ragged:
        """Replace each value `v` by row `v` of a table; a negative one counts from the table's end."""
        counts = table.lengths.astype(np.int32)[self.values]
        if counts.max(initial=0) <= 1:
            kept = self.where(counts > 0)
            firsts = np.append(table.values, table.values.dtype.type(0))[table.offsets[:-1]]
            return Ragged(kept.offsets, firsts[kept.values])
        values = table.values[ranges(table.offsets[:-1][self.values], counts)]
        return Ragged(offsets_of(counts)[self.offsets], values)

    def beside(self, other: Ragged) -> Ragged:
        """Append each row of `other` to the same row of this."""
        if not len(other.values):
            return self
        values = np.insert(self.values, np.repeat(self.offsets[1:], other.lengths), other.values)
        return Ragged(self.offsets + other.offsets, values)


class Scratch(Generic[Space]):
    """Reusable working arrays for a kernel, which is rerun with larger ones until they suffice.

    A space serves one call at a time, so threads and nested calls never share one.
    """

    _LARGEST_KEPT = 1 << 18

    def __init__(self, allocate: Callable[..., Space], initial: int) -> None:
        self._allocate = allocate
        self._initial = initial
        self._idle: dict[tuple[int, ...], list[tuple[int, Space]]] = {}
        self._last_large: dict[tuple[int, ...], int] = {}

    def run(self, attempt: Callable[[Space], Any], *shape: int, limit: int, refusal: str, at_least: int = 0) -> Any:
        """Return the first `attempt(allocate(capacity, *shape))` that is not None.

        The result must not point into the space. `refusal` is the message when `limit` is too small.
        """
        idle = self._idle.setdefault(shape, [])
        try:
            capacity, space = idle.pop()
        except IndexError:
            capacity = min(self._last_large.pop(shape, self._initial), max(limit, self._initial))
            space = self._allocate(capacity, *shape)
        has_grown = False
        while capacity < at_least or (result := attempt(space)) is None:
            if capacity >= limit:
                raise LimitError(refusal.format(limit=limit))
            capacity = min(capacity * 4, limit)
            has_grown = True
            del space
            space = self._allocate(capacity, *shape)
        if capacity <= self._LARGEST_KEPT:
            idle.append((capacity, space))
        else:
            # The next input may be as large. If this space was not needed, the next is a size smaller.
            self._last_large[shape] = capacity if has_grown else capacity // 2
        return result
