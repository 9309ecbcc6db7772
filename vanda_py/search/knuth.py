"""The best derivation of a forest: the problem of Knuth (1977), "A generalization of Dijkstra's algorithm".

Knuth settles nodes best first, which is right only while no edge raises the score. A forest is
already sorted by components, so each acyclic node is settled in one pass, and a cyclic component
is relaxed until nothing improves. That is exact for positive scores too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest, Graph
from vanda_py.errors import CycleError, NoDerivationError, abridged
from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.search.unfolding import Page, one_by_one, to_node, unfold

# Smaller differences are rounding: they neither break a tie nor make a cycle of weight 1 a gain.
_LEAST_GAIN = 1e-9


class BestEdges(NamedTuple):
    """For each node, the score of its best derivation and that derivation's top edge."""

    scores: Array
    edges: Array


def knuth(forest: Forest) -> Derivation:
    """Return the derivation with the highest score. A tie at an acyclic node goes to the earlier rule.

    Raises `NoDerivationError` for an empty forest, and `CycleError` if a cycle improves the score.
    """
    require_derivation(forest)
    best = best_edges(forest)
    (steps,) = one_by_one(lambda _, page: _follow(forest.graph, forest.rule_list.rules, best.edges, page), 1)
    return Derivation(forest, steps, float(best.scores[-1]))


def require_derivation(forest: Forest) -> None:
    """Raise `NoDerivationError` for an empty forest."""
    if not forest:
        unknown = forest.unknown_words()
        raise NoDerivationError("no parse" + (f"; unknown words: {abridged(unknown)}" if unknown else ""))


def best_edges(forest: Forest) -> BestEdges:
    """Find the best derivation of every node."""
    count, edge_scores = forest.node_count, forest.graph.edges["score"]
    best = BestEdges(np.empty(count), np.empty(count, np.int32))
    # Rules that are looked up are numbered by what was decoded before, which must not break ties.
    rules = forest.rule_list.rules[: 0 if forest.grammar.lookup else None]
    group, rounds = NONE, 8
    while (group := _relax(forest.graph, edge_scores, rules, best, group, rounds)) != NONE:
        _refuse_improving_cycle(forest, best, group)
        rounds *= 2
    return best


def _refuse_improving_cycle(forest: Forest, best: BestEdges, group: int) -> None:
    """Best edges are replaced only for a gain, so a cycle among them is an improving one."""
    import networkx as nx

    edges, tails, groups = forest.graph
    pointers: nx.DiGraph[int] = nx.DiGraph()
    for node in range(groups[group]["first_node"], groups[group + 1]["first_node"]):
        if best.edges[node] != NONE:
            edge = edges[best.edges[node]]
            pointers.add_edges_from((node, tail) for tail in tails[edge["first_tail"] :][: edge["rank"]])
    if not nx.is_directed_acyclic_graph(pointers):
        cycle = best.edges[[arrow[0] for arrow in nx.find_cycle(pointers)]]
        rules = [forest.grammar.describe(rule) for rule in forest.rule_list.rules[edges["first_rule"][cycle]]]
        raise CycleError(f"no derivation is best, because this cycle improves the score: {abridged(rules)}")


@inline
def relax(graph: Graph, edge_scores: Array, rules: Array, best: BestEdges, first_group: int, rounds: int) -> int:
    """The Viterbi pass. Settle the groups in turn; return the first that still improves after `rounds`, or NONE.

    With `first_group` NONE, it starts afresh. A tie goes to the earlier rule or, without `rules`, the earlier edge.
    """
    edges, tails, groups = graph
    for node in range(len(best.scores) if first_group == NONE else 0):
        best.scores[node], best.edges[node] = -np.inf, NONE
    for group in range(max(first_group, 0), len(groups) - 1):
        cyclic = groups[group].cyclic
        improved = overflowed = False
        for _ in range(rounds if cyclic else 1):
            improved = False
            for index in range(groups[group].first_edge, groups[group + 1].first_edge):
                edge, score = edges[index], edge_scores[index]
                for tail in range(edge.first_tail, edge.first_tail + edge.rank):
                    score += best.scores[tails[tail]]
                gain, rival = score - best.scores[edge.head], best.edges[edge.head]
                wins = gain > _LEAST_GAIN
                if not (wins or cyclic or gain < -_LEAST_GAIN):
                    wins = rival == NONE or (len(rules) > 0 and rules[edge.first_rule] < rules[edges[rival].first_rule])
                if wins:
                    best.scores[edge.head], best.edges[edge.head] = score, index
                    improved = True
                    overflowed |= score == np.inf
            if not improved:
                break
        if cyclic and (improved or overflowed):
            return group
    return NONE


_relax = kernel(relax)


@inline
def _choose_best(best: Array, node: int) -> tuple[int, int]:
    return int64(best[node]), 0


@kernel
def _follow(graph: Graph, rules: Array, best: Array, page: Page) -> int:
    return int(unfold(graph, rules, _choose_best, to_node, best, len(best) - 1, page, 0))
