"""Turns the bundles of a forest into one edge a rule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from vanda_py.core import limits
from vanda_py.core.components import sort_graph, useful_edges
from vanda_py.core.forest import NO_GRAPH, Forest, RuleList
from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import Array, Ragged, offsets_of, ranges


def distinct_bundles(edges: Array) -> tuple[Ragged, Array]:
    """Return the positions in the rule list of each distinct bundle, and the bundle of each edge."""
    keys, numbers = np.unique(edges["first_rule"].astype(np.int64) << 32 | edges["size"], return_inverse=True)
    return Ragged(offsets_of(keys & 0xFFFFFFFF), ranges(keys >> 32, keys & 0xFFFFFFFF)), numbers


def single_edges(forest: Forest, keep: Callable[[Array], Array] | None = None) -> tuple[Array, Ragged]:
    """Return an edge for each rule of each bundle, and each edge's tails. `keep` chooses among rule numbers."""
    old, rule_list = forest.graph.edges, forest.rule_list
    bundles, numbers = distinct_bundles(old)
    bundles = bundles if keep is None else bundles.where(keep(rule_list.rules[bundles.values]))
    if bundles.lengths[numbers].sum() > limits.FOREST_EDGES:
        raise LimitError(
            f"with one edge a rule, the forest has more than {limits.FOREST_EDGES:,} edges; limit the table"
        )
    positions = bundles.take(numbers)
    edges = old.take(positions.owners)
    edges["score"] += rule_list.scores[positions.values] - rule_list.scores[edges["first_rule"]]
    edges["first_rule"], edges["size"] = positions.values, 1
    tails = tails_of(edges, forest.graph.tails)
    edges["first_tail"] = tails.offsets[:-1]
    return edges, tails


def tails_of(edges: Array, tails: Array) -> Ragged:
    """Return the tails of some edges as rows."""
    return Ragged(offsets_of(edges["rank"]), tails[ranges(edges["first_tail"], edges["rank"])])


def singles_of(rule_list: RuleList) -> RuleList:
    """Return the same rules as a list in which each is a bundle of its own, and is ranked as one."""
    singles: RuleList = rule_list.cache.setdefault("singles", RuleList(rule_list.rules, rule_list.scores))
    return singles


def with_single_edges(forest: Forest, edges: Array, tails: Array, node_count: int, goal: int) -> Forest:
    """Return the forest of other edges over the same rules, without those that are part of no derivation."""
    edges = edges[useful_edges(edges["head"], tails_of(edges, tails), node_count, [goal])]
    graph = sort_graph(edges, tails, node_count, goal) if len(edges) else NO_GRAPH
    return replace(forest, rule_list=singles_of(forest.rule_list), graph=graph)
