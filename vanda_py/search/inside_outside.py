"""Inside and outside weights (Baker 1979). A derivation's weight is exp of its score."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NoReturn

import numpy as np

from vanda_py.core.forest import EDGE, GOAL_RULE, Forest, Graph
from vanda_py.core.unbundling import distinct_bundles
from vanda_py.errors import CycleError, VandaError, abridged
from vanda_py.runtime.arrays import NONE, Array, copy_records
from vanda_py.runtime.jit import kernel
from vanda_py.search.fixpoint import least_fixpoint

# Rounding hides whether a cycle weighs 1 or slightly less. Expectations are the more sensitive to that.
_MOST_TRIPS_INSIDE, _MOST_TRIPS_OUTSIDE = 1e12, 1e6


class InsideOutside:
    """The distribution over a forest's derivations in which each weighs `exp(scale * score)`.

    Weights are natural logarithms. Each part is computed when it is first asked for, and raises a
    `CycleError` that names the cycle if it is infinite.
    """

    def __init__(self, forest: Forest, scale: float = 1.0, rule_scores: Array | None = None) -> None:
        """`rule_scores` gives the rules of the forest's grammar other scores than their own."""
        if not 0 <= scale < math.inf:
            raise VandaError("the scale must be finite and not negative")
        self.forest, edges, listed = forest, forest.graph.edges, forest.rule_list
        self.bundles, self.bundle_of = distinct_bundles(edges)
        scores, starts = listed.scores[self.bundles.values], self.bundles.offsets[:-1]
        if rule_scores is not None:
            rules = listed.rules[self.bundles.values]
            real = rules[rules != GOAL_RULE]
            scores[rules != GOAL_RULE] += rule_scores[real] - forest.grammar.scores[real]
        totals = np.logaddexp.reduceat(scale * scores, starts) if forest else scores
        with np.errstate(invalid="ignore"):
            self.rule_shares: Array = np.nan_to_num(np.exp(scale * scores - totals[self.bundles.owners]))
            """The part of its bundle's weight that each rule of `bundles` has."""
        weighted = copy_records(edges)
        weighted["score"] = scale * (edges["score"] - listed.scores[edges["first_rule"]]) + totals[self.bundle_of]
        self._graph = forest.graph._replace(edges=weighted)

    def _refuse(self, edges: Array) -> NoReturn:
        rules = self.forest.rule_list.rules[self.forest.graph.edges["first_rule"][edges]]
        names = abridged([self.forest.grammar.describe(rule) for rule in rules])
        raise CycleError(f"the sum over all derivations diverges on this cycle: {names}")

    @cached_property
    def inside(self) -> Array:
        """For each node, the weight of all its derivations."""
        return least_fixpoint(self._graph, _MOST_TRIPS_INSIDE, self._refuse)

    @property
    def total(self) -> float:
        """The weight of the whole forest, or -inf if it is empty."""
        return float(self.inside[-1]) if self.forest else -math.inf

    @cached_property
    def edge_inside(self) -> Array:
        """For each edge, the weight of the derivations of its head that start with it."""
        totals = np.empty(self.forest.edge_count)
        _add_tails(self._graph.edges, self._graph.tails, self.inside, totals)
        return totals

    @cached_property
    def outside(self) -> Array:
        """For each node, the weight of all the ways from it to a whole derivation.

        That is the inside weight in the graph that has each step from a head to a tail turned round.
        """
        (edges, tails, groups), count = self._graph, self.forest.node_count
        if not self.forest:
            return self.inside
        firsts = np.zeros(count + 1, np.int64)
        turned = Graph(np.zeros(1 + edges["rank"].sum(), EDGE), np.arange(count, dtype=np.int32), groups[::-1].copy())
        _turn_round(edges, tails, self.inside, self.edge_inside, firsts, turned.edges)
        turned.groups["first_node"] = count - turned.groups["first_node"]
        turned.groups["first_edge"] = np.append(0, firsts)[turned.groups["first_node"]]
        turned.groups["cyclic"] = np.roll(turned.groups["cyclic"], -1)
        return least_fixpoint(turned, _MOST_TRIPS_OUTSIDE, lambda cycle: self._refuse(turned.edges["match"][cycle]))[
            ::-1
        ]

    @cached_property
    def edge_counts(self) -> Array:
        """How often a derivation is expected to use each edge. In an acyclic forest, that is its posterior."""
        counts: Array = np.exp(self.edge_inside + self.outside[self.forest.graph.edges["head"]] - self.total)
        return counts

    def rule_counts(self) -> tuple[Array, Array]:
        """Return the numbers of the user's rules that occur, and how often a derivation is expected to use each."""
        rules, counts = self.piece_counts()
        if binarization := self.forest.grammar.binarization:
            origins = binarization.origins[rules]
            return origins[origins != NONE], counts[origins != NONE]
        return rules, counts

    def piece_counts(self) -> tuple[Array, Array]:
        """As `rule_counts`, but in the rules of the forest's grammar even if that is binarized."""
        counts = (
            np.bincount(self.bundle_of, self.edge_counts, self.bundles.size)[self.bundles.owners] * self.rule_shares
        )
        rules, places = np.unique(self.forest.rule_list.rules[self.bundles.values], return_inverse=True)
        return rules[rules != GOAL_RULE], np.bincount(places, counts, len(rules))[rules != GOAL_RULE]


@kernel
def _add_tails(edges: Array, tails: Array, inside: Array, totals: Array) -> None:
    for index, edge in enumerate(edges):
        totals[index] = edge.score
        for tail in range(edge.first_tail, edge.first_tail + edge.rank):
            totals[index] += inside[tails[tail]]


@kernel
def _turn_round(edges: Array, tails: Array, inside: Array, totals: Array, stops: Array, turned: Array) -> None:
    """Write an edge for each tail, sorted by head, with nodes numbered from the goal. Edge 0 starts the goal."""
    last = len(inside) - 1
    stops[0], stops[1] = 1, 0
    for edge in edges:
        for tail in range(edge.first_tail, edge.first_tail + edge.rank):
            stops[last - tails[tail] + 1] += 1
    for node in range(last + 1):
        stops[node + 1] += stops[node]
    for index, edge in enumerate(edges):
        for tail in range(edge.first_tail, edge.first_tail + edge.rank):
            head = last - tails[tail]
            new = turned[stops[head]]
            stops[head] += 1
            new.head, new.first_tail, new.rank, new.match = head, last - edge.head, 1, index
            new.score = totals[index] - inside[tails[tail]] if totals[index] > -np.inf else -np.inf
