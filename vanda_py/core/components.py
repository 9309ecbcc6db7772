"""Trims a hypergraph and sorts it by strongly connected components (Tarjan 1972)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from vanda_py.core.forest import EDGE, GROUP, Graph
from vanda_py.runtime.arrays import NONE, Array, Ragged, record
from vanda_py.runtime.jit import inline, kernel

_VISIT = record(
    first_edge=np.int32,
    edge=np.int32,  # With `tail`, where the depth-first search goes on from this node.
    tail=np.int32,
    caller=np.int32,
    below=np.int32,  # The next node down Tarjan's stack.
    discovered=np.int32,  # Counted from 1.
    lowest=np.int32,
    number=np.int32,  # In the result, once the node's component is complete.
    loops=np.bool_,
)


def sort_graph(edges: Array, tails: Array, node_count: int, goal: int) -> Graph:
    """Return the part of a hypergraph that the goal reaches, with one group a component.

    The result shares no memory with the arguments.
    """
    result = Graph(np.empty(len(edges), EDGE), np.empty(len(tails), np.int32), np.empty(node_count + 1, GROUP))
    visits, next_edges = np.zeros(node_count, _VISIT), np.empty(len(edges), np.int32)
    edge_count, tail_count, group_count = _tarjan(edges, tails, goal, visits, next_edges, *result)
    return Graph(result.edges[:edge_count], result.tails[:tail_count], result.groups[: group_count + 1])


def useful_edges(heads: Array, tails: Ragged, node_count: int, roots: Sequence[int]) -> Array:
    """Say of each edge whether it is part of a finite derivation of one of the roots."""
    productive = productive_edges(heads, tails, node_count)
    kept = np.flatnonzero(productive)
    # Reaching is deriving, with every arrow turned round.
    below = tails.take(kept)
    sources = Ragged(
        np.minimum(np.arange(len(below.values) + len(roots) + 1), len(below.values)), heads[kept][below.owners]
    )
    targets = np.append(below.values, np.array(roots, np.int32))
    reached = np.zeros(node_count, bool)
    reached[targets[productive_edges(targets, sources, node_count)]] = True
    useful: Array = productive & reached[heads]
    return useful


def productive_edges(heads: Array, tails: Ragged, node_count: int) -> Array:
    """Say of each edge whether all its tails have a finite derivation."""
    missing = tails.lengths
    space = np.full(node_count, NONE, np.int64), np.empty(len(tails.values), np.int64), np.empty(len(heads), np.int64)
    _derive(
        np.ascontiguousarray(heads, np.int32),
        np.ascontiguousarray(tails.values, np.int32),
        tails.owners,
        missing,
        *space,
    )
    productive: Array = missing == 0
    return productive


@kernel
def _derive(
    heads: Array, tails: Array, owners: Array, missing: Array, uses: Array, following: Array, ready: Array
) -> None:
    """Count each edge's missing tails down (Dowling and Gallier 1984)."""
    for use in range(len(tails)):
        following[use], uses[tails[use]] = uses[tails[use]], use
    waiting = 0
    for edge in range(len(heads)):
        if missing[edge] == 0:
            ready[waiting] = edge
            waiting += 1
    while waiting > 0:
        waiting -= 1
        node = heads[ready[waiting]]
        use, uses[node] = uses[node], NONE
        while use != NONE:
            missing[owners[use]] -= 1
            if missing[owners[use]] == 0:
                ready[waiting] = owners[use]
                waiting += 1
            use = following[use]


@inline
def _chain_edges_by_head(edges: Array, visits: Array, next_edges: Array) -> None:
    for node in range(len(visits)):
        visits[node].first_edge = visits[node].number = NONE
    for edge in range(len(edges) - 1, -1, -1):
        visit = visits[edges[edge].head]
        next_edges[edge] = visit.first_edge
        visit.first_edge = visit.edge = edge


@kernel
def _tarjan(
    edges: Array,
    tails: Array,
    goal: int,
    visits: Array,
    next_edges: Array,
    new_edges: Array,
    new_tails: Array,
    groups: Array,
) -> tuple[int, int, int]:
    _chain_edges_by_head(edges, visits, next_edges)
    node_count = edge_count = tail_count = group_count = clock = 0
    node, stack = goal, NONE
    visits[goal].caller = NONE
    while node != NONE:
        visit = visits[node]
        if visit.discovered == 0:
            clock += 1
            visit.discovered = visit.lowest = clock
            visit.below, stack = stack, node
        if visit.edge != NONE:
            edge = edges[visit.edge]
            if visit.tail == edge.rank:
                visit.edge, visit.tail = next_edges[visit.edge], 0
                continue
            child = tails[edge.first_tail + visit.tail]
            if visits[child].discovered == 0:
                visits[child].caller, node = node, child
                continue
            if visits[child].number == NONE:
                visit.lowest = min(visit.lowest, visits[child].lowest)
                visit.loops = True
            visit.tail += 1
            continue
        if visit.lowest == visit.discovered:
            group = groups[group_count]
            group.first_node, group.first_edge, group.cyclic = node_count, edge_count, visit.loops
            group_count += 1
            while stack != visit.below:
                member = visits[stack]
                member.number = node_count
                index = member.first_edge
                while index != NONE:
                    new_edges[edge_count] = edges[index]
                    new_edges[edge_count].head = node_count
                    edge_count += 1
                    index = next_edges[index]
                node_count += 1
                stack = member.below
        node = visit.caller
    end = groups[group_count]
    end.first_node, end.first_edge, end.cyclic = node_count, edge_count, False
    for index in range(edge_count):
        edge = new_edges[index]
        for offset in range(edge.rank):
            new_tails[tail_count + offset] = visits[tails[edge.first_tail + offset]].number
        edge.first_tail = tail_count
        tail_count += edge.rank
    return edge_count, tail_count, group_count
