"""Counts the derivations of a forest."""

from __future__ import annotations

import math

from vanda_py.core.forest import Forest


def count_derivations(forest: Forest) -> int | float:
    """Return the exact number of derivations, or `math.inf` if the forest is cyclic."""
    if forest.is_cyclic:
        return math.inf
    tails = forest.graph.tails.tolist()
    counts = [0] * forest.node_count
    for head, first, rank, size in forest.graph.edges[["head", "first_tail", "rank", "size"]].tolist():
        counts[head] += math.prod((counts[tail] for tail in tails[first : first + rank]), start=size)
    return counts[-1] if forest else 0
