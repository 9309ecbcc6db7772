"""The best derivation of a forest: the problem of Knuth (1977), "A generalization of Dijkstra's algorithm".

Knuth settles nodes best first, which is right only while no edge raises the score. A forest is
already sorted by components, so each acyclic node is settled in one pass, and a cyclic component
is relaxed until nothing improves. That is exact for positive scores too.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import STEP, Forest
from vanda_py.errors import CycleError, NoDerivationError, abridged
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Scratch, copy_records
from vanda_py.runtime.jit import kernel

# Smaller differences are rounding: they neither break a tie nor make a cycle of weight 1 a gain.
_LEAST_GAIN = 1e-9

TOO_MANY_RULES = "a derivation has more than {limit:,} rules"
STEP_SPACE = Scratch(lambda capacity: (np.empty(capacity, STEP), np.empty(capacity, np.int32)), 1024)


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

    def follow(space: tuple[Array, Array]) -> Array | None:
        count = _follow(forest.graph.edges, forest.graph.tails, forest.rule_list.rules, best.edges, *space)
        return None if count == OUT_OF_SPACE else copy_records(space[0][:count])

    steps = STEP_SPACE.run(follow, limit=limits.DERIVATION_RULES, refusal=TOO_MANY_RULES)
    return Derivation(forest, steps, float(best.scores[-1]))


def require_derivation(forest: Forest) -> None:
    """Raise `NoDerivationError` for an empty forest."""
    if not forest:
        unknown = forest.unknown_words()
        raise NoDerivationError("no parse" + (f"; unknown words: {abridged(unknown)}" if unknown else ""))


def best_edges(forest: Forest) -> BestEdges:
    """Find the best derivation of every node."""
    count = forest.node_count
    best = BestEdges(np.full(count, -np.inf), np.full(count, NONE, np.int32))
    group, rounds = 0, 8
    while (group := _relax(*forest.graph, forest.rule_list.rules, *best, group, rounds)) != NONE:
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


@kernel
def _relax(
    edges: Array,
    tails: Array,
    groups: Array,
    rules: Array,
    scores: Array,
    best: Array,
    first_group: int,
    rounds: int,
) -> int:
    """Settle the groups in turn. Return the first that is still improving after `rounds`, or NONE."""
    for group in range(first_group, len(groups) - 1):
        cyclic = groups[group].cyclic
        improved = overflowed = False
        for _ in range(rounds if cyclic else 1):
            improved = False
            for index in range(groups[group].first_edge, groups[group + 1].first_edge):
                edge = edges[index]
                score = edge.score
                for tail in range(edge.first_tail, edge.first_tail + edge.rank):
                    score += scores[tails[tail]]
                gain, rival = score - scores[edge.head], best[edge.head]
                wins = gain > _LEAST_GAIN
                if not (wins or cyclic or gain < -_LEAST_GAIN):
                    wins = rival == NONE or rules[edge.first_rule] < rules[edges[rival].first_rule]
                if wins:
                    scores[edge.head], best[edge.head] = score, index
                    improved = True
                    overflowed |= score == np.inf
            if not improved:
                break
        if cyclic and (improved or overflowed):
            return group
    return NONE


@kernel
def _follow(edges: Array, tails: Array, rules: Array, best: Array, steps: Array, pending: Array) -> int:
    """Write the steps of the goal's best derivation, and return their number."""
    pending[0] = len(best) - 1
    count, waiting = 0, 1
    while waiting > 0:
        waiting -= 1
        edge = edges[best[pending[waiting]]]
        if count + waiting + edge.rank >= len(steps):
            return OUT_OF_SPACE
        step = steps[count]
        step.rule, step.rank, step.match = rules[edge.first_rule], edge.rank, edge.match
        count += 1
        for child in range(edge.rank - 1, -1, -1):
            pending[waiting] = tails[edge.first_tail + child]
            waiting += 1
    return count
