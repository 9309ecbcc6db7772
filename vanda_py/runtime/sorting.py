"""Sorting inside kernels, where NumPy's sorts would need to allocate."""

from __future__ import annotations

from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import inline


@inline
def sort_by(order: Array, first: int, stop: int, keys: Array) -> None:
    """Shell sort of the numbers in `order[first:stop]` by their keys, lowest first, and by themselves in a tie."""
    gap = stop - first
    while gap > 1:
        gap = gap * 5 // 11 if gap > 4 else 1
        for index in range(first + gap, stop):
            moving, hole = order[index], index
            while hole - gap >= first:
                other = order[hole - gap]
                if keys[other] < keys[moving] or (keys[other] == keys[moving] and other < moving):
                    break
                order[hole] = other
                hole -= gap
            order[hole] = moving
