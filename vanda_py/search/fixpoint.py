"""Sums the weights of all derivations of each node, as logarithms.

Acyclic nodes take one pass. A cyclic group is iterated, and one that is slow to settle is finished by
Newton's method (Esparza, Kiefer and Luttenberger 2010), which also shows whether it settles at all.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from vanda_py.core.forest import Graph
from vanda_py.core.unbundling import tails_of
from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.jit import kernel

_ROUNDS, _SETTLED = 200, 1e-14
_NEWTON_STEPS, _NEARLY_SETTLED = 100, 1e-11


def least_fixpoint(graph: Graph, most_trips: float, refuse: Callable[[Array], NoReturn]) -> Array:
    """Return each node's total. An edge counts with its `score` alone.

    A group diverges if going round it multiplies a weight by more than `most_trips`. `refuse` then gets
    the edges of its heaviest cycle.
    """
    count = int(graph.groups["first_node"][-1])
    totals, peaks, sums = np.full(count, -np.inf), np.empty(count), np.empty(count)
    group = 0
    while (group := _iterate(*graph, totals, peaks, sums, group)) != NONE:
        _newton(graph, totals, group, most_trips, refuse)
        group += 1
    return totals


@kernel
def _iterate(edges: Array, tails: Array, groups: Array, totals: Array, peaks: Array, sums: Array, first: int) -> int:
    """Settle the groups in turn. Return the first that has not settled after many rounds, or NONE."""
    for group in range(first, len(groups) - 1):
        nodes, rounds, moved = range(groups[group].first_node, groups[group + 1].first_node), 0, True
        while moved:
            for node in nodes:
                peaks[node], sums[node] = -np.inf, 0.0
            for index in range(groups[group].first_edge, groups[group + 1].first_edge):
                edge = edges[index]
                score = edge.score
                for tail in range(edge.first_tail, edge.first_tail + edge.rank):
                    score += totals[tails[tail]]
                if score > peaks[edge.head]:
                    sums[edge.head], peaks[edge.head] = sums[edge.head] * np.exp(peaks[edge.head] - score) + 1, score
                elif score > -np.inf:
                    sums[edge.head] += np.exp(score - peaks[edge.head])
            moved = reached = False
            for node in nodes:
                total = peaks[node] + np.log(sums[node])
                moved |= total > totals[node] + _SETTLED
                reached |= total > totals[node] == -np.inf
                totals[node] = total
            moved &= groups[group].cyclic
            rounds += not reached
            if moved and rounds == _ROUNDS:
                return group
    return NONE


def _newton(graph: Graph, totals: Array, group: int, most_trips: float, refuse: Callable[[Array], NoReturn]) -> None:
    """Each step is taken relative to the present totals, so nothing overflows."""
    from scipy import sparse
    from scipy.sparse.linalg import splu

    (first, first_edge, _), (stop, stop_edge, _) = graph.groups[group : group + 2].tolist()
    edges = graph.edges[first_edge:stop_edge]
    tails, size = tails_of(edges, graph.tails), stop - first
    inner = tails.where(tails.values >= first)
    heads, own = edges["head"] - first, totals[first:stop]
    for _ in range(_NEWTON_STEPS):
        with np.errstate(all="ignore"):
            shares = np.exp(edges["score"] + np.bincount(tails.owners, totals[tails.values], len(edges)) - own[heads])
        shares = np.nan_to_num(shares, nan=1e100, posinf=1e100).clip(max=1e100)
        shortfall = np.bincount(heads, shares, size) - 1
        slopes = sparse.csc_array((shares[inner.owners], (heads[inner.owners], inner.values - first)), (size, size))
        try:
            step, trips = (
                splu(sparse.eye_array(size, format="csc") - slopes).solve(np.column_stack([shortfall, np.ones(size)])).T
            )
        except RuntimeError:  # The matrix is singular.
            step = trips = np.full(size, np.inf)
        if not ((trips > 0) & (trips < most_trips)).all():
            # At the very border, as for S -> S S | a with 1/2 each, the sum is finite but the slope is 1.
            if np.abs(shortfall).max() < _NEARLY_SETTLED and most_trips > 1 / _NEARLY_SETTLED**0.75:
                return
            refuse(first_edge + _heaviest_cycle(heads[inner.owners], inner.values - first, inner.owners, shares))
        if np.abs(shortfall).max() < _SETTLED / 10 or np.abs(step).max() < _SETTLED:
            return
        own += np.log1p(np.maximum(step, -0.5))


def _heaviest_cycle(heads: Array, tails: Array, edges: Array, shares: Array) -> Array:
    """Follow each node's heaviest edge until a node recurs, from the node that owes the most to cycles."""
    order = np.argsort(shares[edges], kind="stable")
    onward = dict(
        zip(heads[order].tolist(), zip(tails[order].tolist(), edges[order].tolist(), strict=True), strict=True)
    )
    node, path = int(heads[order[-1]]), dict[int, int]()
    while node not in path and node in onward:
        path[node], node = onward[node][1], onward[node][0]
    return np.array(list(path.values())[list(path).index(node) if node in path else 0 :])
