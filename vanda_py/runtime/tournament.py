"""A priority queue of numbered entries, as a tournament tree.

Entry `i` is the leaf `tree[leaves + i]`, and each inner node holds the better of its two children.
An update always walks the same number of levels without a branch, which makes it several times
faster than a binary heap.
"""

from __future__ import annotations

import numpy as np

from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.jit import inline

_ENTRY = (1 << 26) - 1
_VACANT = (1 << 63) - 1


@inline
def open_queue(tree: Array, entries: int) -> int:
    """Make the queue empty, with room for some entries. Return its number of leaves."""
    leaves = 2
    while leaves < entries:
        leaves *= 2
    for node in range(2 * leaves):
        tree[node] = _VACANT
    return leaves


@inline
def widen_queue(tree: Array, leaves: int) -> int:
    """Double the number of leaves, and return it. The old tree becomes the new root's left half."""
    width = leaves
    while width > 0:
        for offset in range(width):
            tree[2 * width + offset], tree[3 * width + offset] = tree[width + offset], _VACANT
        width >>= 1
    return 2 * leaves


@inline
def _replay(tree: Array, leaf: int, key: int) -> None:
    node, one = np.uint64(leaf), np.uint64(1)
    while node > one:
        tree[node] = key
        key = min(key, tree[node ^ one])
        node >>= one
    tree[1] = key


@inline
def enqueue(tree: Array, leaves: int, entry: int, score: float) -> None:
    """Add an entry. Scores are compared to about eight digits, and a tie goes to the lower entry."""
    bits = np.float64(-score).view(np.int64)
    ordered = bits ^ ((bits >> 63) & _VACANT)
    _replay(tree, leaves + entry, ordered & ~_ENTRY | entry)  # type: ignore[arg-type]


@inline
def dequeue(tree: Array, leaves: int) -> int:
    """Remove and return the best entry, or NONE."""
    if tree[1] == _VACANT:
        return NONE
    entry: int = tree[1] & _ENTRY
    _replay(tree, leaves + entry, np.int64(_VACANT))  # type: ignore[arg-type]
    return entry
