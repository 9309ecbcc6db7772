"""Makes forests and grammars smaller: by posterior, and by usefulness."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vanda_py.core.components import useful_edges
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.unbundling import single_edges, tails_of, with_single_edges
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.search.knuth import best_edges


def prune(forest: Forest, threshold: float, *, scale: float = 1.0) -> Forest:
    """Return the forest without the rule applications whose posterior is below the threshold.

    The best derivation always stays. In a cyclic forest, the expected number of uses takes the posterior's place.
    """
    if not 0 <= threshold <= 1:
        raise VandaError("the threshold must lie between 0 and 1")
    if not forest:
        return forest
    sums, (edges, tails, _), count = InsideOutside(forest, scale), forest.graph, forest.node_count
    best = best_edges(forest).edges
    is_best = np.zeros(len(edges), bool)
    is_best[best] = useful_edges(np.arange(count), tails_of(edges[best], tails), count, [count - 1])
    chosen = np.flatnonzero(is_best | (sums.edge_counts >= threshold))
    singles, below = single_edges(replace(forest, graph=forest.graph._replace(edges=edges[chosen])))
    shares = sums.bundles._replace(values=sums.rule_shares).take(sums.bundle_of[chosen])
    keep = sums.edge_counts[chosen][shares.owners] * shares.values >= threshold
    keep[shares.offsets[:-1]] |= is_best[chosen]
    return with_single_edges(forest, singles[keep], below.values, count, count - 1)


def useful_rules(grammar: Grammar) -> Array:
    """Say of each rule whether it is part of some derivation of a final state."""
    return useful_edges(grammar.heads, grammar.children, len(grammar.states), grammar.finals)


def trim(grammar: Grammar) -> Grammar:
    """Return the grammar without the rules that no derivation uses. Forests are always trim."""
    useful = useful_rules(grammar.original)
    return grammar if useful.all() else grammar.original.select(np.flatnonzero(useful))
