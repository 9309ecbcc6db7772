"""Expected feature values, which are the gradient of a forest's log weight."""

from __future__ import annotations

from collections import Counter
from functools import partial

import numpy as np

from vanda_py.core import limits
from vanda_py.core.forest import STEP, Forest
from vanda_py.core.readout import Origin
from vanda_py.core.unbundling import single_edges, with_single_edges
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, copy_records
from vanda_py.runtime.jit import kernel
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.knuth import TOO_MANY_RULES, best_edges

_NEGLIGIBLE = 1e-15
_BATCH = 1024
_SPACE = Scratch(lambda size: (np.empty(size, STEP), np.empty((size, 2), np.int32)), 1 << 16)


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
    parents, path = np.full((len(best), 2), NONE, np.int32), np.empty((len(best), 2), np.int32)
    _find_parents(edges, tails, np.argsort(-edges["head"], kind="stable"), parents)
    graph = edges, tails, forest.rule_list.rules, best, parents, path

    def derive(chosen: Array, space: tuple[Array, Array]) -> Ragged | None:
        offsets = np.zeros(len(chosen) + 1, np.int64)
        count = _derive_through(*graph, chosen, offsets, *space)
        return None if count == OUT_OF_SPACE else Ragged(offsets, copy_records(space[0][:count]))

    expected: Counter[str] = Counter()
    relevant = np.flatnonzero(np.abs(factors) > _NEGLIGIBLE)
    for chosen in np.split(relevant, range(_BATCH, len(relevant), _BATCH)):
        steps = _SPACE.run(partial(derive, chosen), limit=16 * limits.DERIVATION_RULES, refusal=TOO_MANY_RULES)
        names, table = Origin.of(forest).features(steps, of_rules=False)
        expected.update(dict(zip(names, (factors[chosen] @ table).tolist(), strict=True)))
    return expected


@kernel
def _find_parents(edges: Array, tails: Array, order: Array, parents: Array) -> None:
    """Give each node an edge above it and its place there, such that going up always ends at the goal."""
    goal, found = len(parents) - 1, True
    while found:
        found = False
        for index in order:
            edge = edges[index]
            for child in range(edge.rank if edge.head == goal or parents[edge.head, 0] != NONE else 0):
                if parents[tails[edge.first_tail + child], 0] == NONE:
                    parents[tails[edge.first_tail + child], 0] = index
                    parents[tails[edge.first_tail + child], 1] = child
                    found = True


@kernel
def _derive_through(
    edges: Array,
    tails: Array,
    rules: Array,
    best: Array,
    parents: Array,
    path: Array,
    chosen: Array,
    offsets: Array,
    steps: Array,
    pending: Array,
) -> int:
    """For each chosen edge, write the derivation that follows the parents down to it and is otherwise best."""
    count = 0
    for number, through in enumerate(chosen):
        path[0, 0], path[0, 1], depth = through, NONE, 0
        while parents[edges[path[depth, 0]].head, 0] != NONE:
            node = edges[path[depth, 0]].head
            depth += 1
            path[depth, 0], path[depth, 1] = parents[node, 0], parents[node, 1]
        pending[0, 0], pending[0, 1], waiting = len(best) - 1, depth, 1
        while waiting > 0:
            waiting -= 1
            depth = pending[waiting, 1]
            edge = edges[best[pending[waiting, 0]] if depth == NONE else path[depth, 0]]
            if count + waiting + edge.rank >= len(steps):
                return OUT_OF_SPACE
            step = steps[count]
            step.rule, step.rank, step.match = rules[edge.first_rule], edge.rank, edge.match
            count += 1
            for child in range(edge.rank - 1, -1, -1):
                pending[waiting, 0] = tails[edge.first_tail + child]
                pending[waiting, 1] = depth - 1 if depth != NONE and path[depth, 1] == child else NONE
                waiting += 1
        offsets[number + 1] = count
    return count
