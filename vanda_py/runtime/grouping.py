"""Finds equal keys by hashing, which is several times faster than the sorting in `np.unique`."""

from __future__ import annotations

import numpy as np

from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array
from vanda_py.runtime.hashing import find_slot
from vanda_py.runtime.jit import inline, kernel

MOST_KEYS = (1 << 31) - 1


def group(keys: Array, expected: int | None = None) -> tuple[Array, Array]:
    """Number 64-bit keys in the order of appearance. Return each one's number, and where each number first stands.

    `expected` is a guess at how many are distinct, by default all.
    """
    if len(keys) > MOST_KEYS:
        raise LimitError(f"more than {MOST_KEYS:,} things must be counted together")
    keys, numbers = np.ascontiguousarray(keys).view(np.int64), np.empty(len(keys), np.int32)
    size = 1 << (len(keys) if expected is None else expected).bit_length()
    while True:
        firsts, distinct, table = np.empty(size, np.int32), np.empty(size, np.int64), np.full(2 * size, NONE, np.int32)
        if (count := _number(keys, table, distinct, numbers, firsts)) != OUT_OF_SPACE:
            return numbers, firsts[:count]
        size *= 2


@inline
def _has_key(number: int, wanted: tuple[Array, int]) -> bool:
    distinct, key = wanted
    return bool(distinct[number] == key)


@kernel
def _number(keys: Array, table: Array, distinct: Array, numbers: Array, firsts: Array) -> int:
    count = 0
    for index in range(len(keys)):
        slot = find_slot(table, keys[index], _has_key, (distinct, keys[index]))
        if table[slot] == NONE:
            if count == len(firsts):
                return OUT_OF_SPACE
            table[slot], distinct[count], firsts[count] = count, keys[index], index
            count += 1
        numbers[index] = table[slot]
    return count
