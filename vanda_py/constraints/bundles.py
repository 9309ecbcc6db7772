"""Forests in which some bundles stay whole while single rules are taken out of others."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from vanda_py.core.components import sort_graph
from vanda_py.core.forest import Forest, RuleList
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import kernel

_DOUBLED, _HALF = "doubled", "half"


def with_edges(forest: Forest, edges: Array, tails: Array, node_count: int) -> Forest:
    """Return the forest of other edges, whose goal is the last node. An edge of size 0 is one rule out of a bundle.

    The output product ranks each bundle in place, and remembers that. So the new forest's rule list has every
    rule twice: in its bundle and, in the second half, alone.
    """
    old = forest.rule_list
    new = old if _HALF in old.cache else old.cache.get(_DOUBLED) or old.cache.setdefault(_DOUBLED, _doubled(old))
    # Edges may share their tails here, but each gets its own in the result.
    tails = np.concatenate([tails, np.zeros(max(0, edges["rank"].sum() - len(tails)), np.int32)])
    graph = sort_graph(edges, tails, node_count, node_count - 1)
    _place_rules(graph.edges, old.rules, old.scores, new.rules, new.scores)
    return replace(forest, rule_list=new, graph=graph)


def _doubled(rule_list: RuleList) -> RuleList:
    """It is filled as far as it is used, since a grammar may be huge, or may still be growing."""
    size = 2 * len(rule_list.rules)
    return RuleList(np.zeros(size, np.int32), np.zeros(size), {_HALF: True})


@kernel
def _place_rules(edges: Array, old_rules: Array, old_scores: Array, rules: Array, scores: Array) -> None:
    half = len(rules) // 2
    for edge in edges:
        first = edge.first_rule
        if edge.size == 0:
            edge.first_rule, edge.size = first + half, 1
        for offset in range(edge.size):
            rules[edge.first_rule + offset] = old_rules[first + offset]
            scores[edge.first_rule + offset] = old_scores[first + offset]
