"""The hash table of all kernels, with linear probing.

A table is an array of slots, each NONE or the number of an entry. The entries stay in the caller's own arrays,
so the caller says what it means for one to match:

    slot = find_slot(slots, hash_of_key, has_key, (entries, key))
    if slots[slot] == NONE:
        slots[slot] = ...  # The number of a new entry.

A table may have any length. It must keep a slot free, and is quick while half are.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.jit import inline

Wanted = TypeVar("Wanted")


@inline
def mix(code: int, number: int) -> int:
    """Add one more number of a key to its hash code."""
    return np.int64(code) * 0x2545F4914F6CDD1D + number  # type: ignore[return-value]


@inline
def scramble(code: int) -> int:
    """Fibonacci hashing: return 32 bits that depend on the whole code."""
    product = np.uint64(code ^ (code >> 29)) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(product >> np.uint64(32))  # type: ignore[return-value]


@inline
def clear(slots: Array) -> None:
    """Make a table empty."""
    for slot in range(len(slots)):
        slots[slot] = NONE


@inline
def find_slot(slots: Array, code: int, matches: Callable[[int, Wanted], bool], wanted: Wanted, oldest: int = 0) -> int:
    """Return the slot of the entry for which `matches(entry, wanted)` holds, or the free slot where it belongs.

    Entries below `oldest` count as gone, which empties a table at no cost.
    """
    slot = scramble(code) * len(slots) >> 32
    while slots[slot] >= oldest and not matches(slots[slot], wanted):
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot
