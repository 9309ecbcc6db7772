"""What the two input products share: their limits, and the space in which a chart becomes a forest."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.components import sort_graph
from vanda_py.core.forest import EDGE, MATCH, NO_GRAPH, Graph
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, copy_records
from vanda_py.runtime.jit import inline

CHART_TOO_LARGE = "the chart has more than {limit:,} entries; shorten the input or set a span limit"


def chart_refusal(max_span: int | None) -> str:
    """Return what to say of a chart that passes its limit."""
    return CHART_TOO_LARGE.replace("set a span limit", "lower the span limit") if max_span else CHART_TOO_LARGE


class Unpacked(NamedTuple):
    """Edge `i` has match `i`, and node 0 is the goal."""

    edges: Array
    tails: Array
    matches: Array
    queue: Array
    read_arcs: Array


_UNPACKED = Scratch(
    lambda size: Unpacked(
        np.empty(size, EDGE),
        np.empty(2 * size, np.int32),
        np.empty(size, MATCH),
        np.empty(2 * size + 1, np.int32),
        np.empty(2 * size, np.int32),
    ),
    1 << 13,
)


def unpack(fill: Callable[[Unpacked], tuple[int, int, int, int]]) -> tuple[Graph, Array, Array]:
    """Return a forest's graph, matches and read arcs. `fill` returns the counts of edges, tails, nodes and arcs."""

    def attempt(space: Unpacked) -> tuple[Graph, Array, Array] | None:
        edge_count, tail_count, node_count, arc_count = fill(space)
        if edge_count == OUT_OF_SPACE:
            return None
        edges, tails = space.edges[:edge_count], space.tails[:tail_count]
        graph = sort_graph(edges, tails, node_count, 0) if edge_count else NO_GRAPH
        return graph, copy_records(space.matches[:edge_count]), space.read_arcs[:arc_count].copy()

    refusal = "the forest has more than {limit:,} edges; binarize the grammar or set a span limit"
    return _UNPACKED.run(attempt, limit=limits.FOREST_EDGES, refusal=refusal)  # type: ignore[no-any-return]


@inline
def forest_node(items: Array, queue: Array, item: int) -> int:
    """Return a complete item's node, queueing it if it is new. `queue[0]` counts the nodes."""
    if items[item].node == NONE:
        items[item].node = queue[0]
        queue[queue[0]] = item
        queue[0] += 1
    return items[item].node  # type: ignore[no-any-return]
