"""What the whole forest says about each node, before features are run on it."""

from __future__ import annotations

import numpy as np

from vanda_py.core.forest import Graph
from vanda_py.products.ranking import Ranks
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.search.knuth import BestEdges, relax

OUTLOOK = record(
    loss=np.float64,  # How far the best derivation through the node is expected to fall short of the best of all.
    at_start=np.bool_,  # Whether the node's words open the output in every derivation.
)


def survey(graph: Graph, ranks: Ranks, node_count: int) -> Array:
    """Return the outlook of each node of a graph whose bundles are ranked. Losses hold for acyclic graphs only."""
    best, outlooks = BestEdges(np.empty(node_count), np.empty(node_count, np.int32)), np.empty(node_count, OUTLOOK)
    _look_around(graph, ranks.bundles, np.empty(len(graph.edges)), best, outlooks)
    return outlooks


@kernel
def _look_around(graph: Graph, bundles: Array, expected: Array, best: BestEdges, outlooks: Array) -> None:
    for index, edge in enumerate(graph.edges):
        expected[index] = edge.score + bundles[edge.first_rule].gain
    relax(graph, expected, best.edges[:0], best, NONE, 1)
    _look_down(graph, bundles, expected, best.scores, outlooks)


@inline
def _look_down(graph: Graph, bundles: Array, expected: Array, inside: Array, outlooks: Array) -> None:
    """The outside pass."""
    edges, tails, groups = graph
    for outlook in outlooks:
        outlook.loss, outlook.at_start = np.inf, True
    outlooks[len(outlooks) - 1].loss = 0.0
    for group in range(len(groups) - 2, -1, -1):
        if groups[group].cyclic:
            for node in range(groups[group].first_node, groups[group + 1].first_node):
                outlooks[node].at_start = False
        for index in range(groups[group].first_edge, groups[group + 1].first_edge):
            edge = edges[index]
            head = outlooks[edge.head]
            loss = head.loss + inside[edge.head] - expected[index]
            leader = bundles[edge.first_rule].leader if head.at_start else NONE
            for tail in range(edge.first_tail, edge.first_tail + edge.rank):
                loss -= inside[tails[tail]]
            for child in range(edge.rank):
                outlook = outlooks[tails[edge.first_tail + child]]
                outlook.loss = min(outlook.loss, loss)
                outlook.at_start &= child == leader
