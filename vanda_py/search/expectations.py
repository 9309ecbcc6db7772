"""Expected feature values, which are the gradient of a forest's log weight."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from vanda_py.core.forest import Forest, Graph
from vanda_py.core.readout import Origin
from vanda_py.core.unbundling import single_edges, with_single_edges
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.knuth import best_edges
from vanda_py.search.unfolding import Page, in_pages, unfold

_NEGLIGIBLE = 1e-15
_PLACE = record(edge=np.int32, child=np.int32)


class _Detour(NamedTuple):
    """A derivation that follows a path down from the goal, and is otherwise best.

    Handles are nodes off the path, and `~i` for its entry `i`, counted from below.
    """

    best: Array
    path: Array


def expected_features(forest: Forest, scale: float = 1.0) -> dict[str, float]:
    """Return the mean of each feature over all derivations, each weighted by `exp(scale * score)`."""
    if forest.scorers and (forest.graph.edges["size"] > 1).any():
        edges, tails = single_edges(forest)
        forest = with_single_edges(forest, edges, tails.values, forest.node_count, forest.node_count - 1)
    sums = InsideOutside(forest, scale)
    rules, counts = sums.piece_counts()
    fired = forest.grammar.features.take(rules)
    numbers, columns = np.unique(fired.values["name"], return_inverse=True)
    means = np.bincount(columns, counts[fired.owners] * fired.values["value"]).tolist()
    expected = Counter(
        dict(zip((forest.grammar.feature_names.names[number] for number in numbers), means, strict=True))
    )
    if forest and (forest.scorers or forest.input.features):
        expected.update(_of_input_and_output(forest, sums.edge_counts))
    return dict(expected)


def _of_input_and_output(forest: Forest, counts: Array) -> Counter[str]:
    """Forests keep no feature values, so these are read off one whole derivation through each edge.

    What an edge adds is the difference to the derivation that has its head's best edge in its place.
    """
    (edges, tails, _), best = forest.graph, best_edges(forest).edges
    factors = counts.copy()
    factors[best[:-1]] -= np.bincount(edges["head"], counts)[:-1]
    parents, detour = np.full(len(best), NONE, _PLACE), _Detour(best, np.empty(len(best), _PLACE))
    _find_parents(edges, tails, np.argsort(-edges["head"], kind="stable"), parents)
    relevant = np.flatnonzero(np.abs(factors) > _NEGLIGIBLE)

    def write(first: int, page: Page) -> int:
        return _derive_through(forest.graph, forest.rule_list.rules, parents, detour, relevant[first:], page)

    expected, done = Counter[str](), 0
    for steps in in_pages(write, len(relevant)):
        names, table = Origin.of(forest).features(steps, of_rules=False)
        expected.update(dict(zip(names, (factors[relevant[done : done + steps.size]] @ table).tolist(), strict=True)))
        done += steps.size
    return expected


@kernel
def _find_parents(edges: Array, tails: Array, order: Array, parents: Array) -> None:
    """Give each node an edge above it and its place there, such that going up always ends at the goal."""
    goal, found = len(parents) - 1, True
    while found:
        found = False
        for index in order:
            edge = edges[index]
            for child in range(edge.rank if edge.head == goal or parents[edge.head].edge != NONE else 0):
                parent = parents[tails[edge.first_tail + child]]
                if parent.edge == NONE:
                    parent.edge, parent.child, found = index, child, True


@inline
def _choose(detour: _Detour, handle: int) -> tuple[int, int]:
    return int64(detour.best[handle] if handle >= 0 else detour.path[~handle].edge), 0


@inline
def _descend(detour: _Detour, handle: int, child: int, node: int) -> int:
    return handle + 1 if handle < 0 and detour.path[~handle].child == child else node


@kernel
def _derive_through(graph: Graph, rules: Array, parents: Array, detour: _Detour, chosen: Array, page: Page) -> int:
    """Write a derivation through each chosen edge, and return how many fit."""
    path = detour.path
    for row, through in enumerate(chosen):
        path[0].edge, path[0].child, depth = through, NONE, 0
        while graph.edges[path[depth].edge].head != len(parents) - 1:
            path[depth + 1] = parents[graph.edges[path[depth].edge].head]
            depth += 1
        if not unfold(graph, rules, _choose, _descend, detour, ~depth, page, row):
            return row
    return len(chosen)
