"""Forests: weighted tree automata over the rules of a grammar, in flat arrays."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.display import Displayed
from vanda_py.core.grammar import Grammar
from vanda_py.runtime.arrays import Array, record

GOAL_RULE = -1
"""The rule of an edge into the goal. It stands at position 0 of every `RuleList`."""

EDGE = record(
    head=np.int32,
    first_tail=np.int32,  # The tails are `tails[first_tail:first_tail + rank]`, in the rule's order.
    rank=np.int32,
    first_rule=np.int32,  # The edge stands for a bundle: `size` rules from this position of the rule list.
    size=np.int32,
    match=np.int32,
    score=np.float64,  # With the bundle's first rule, which is its best.
)

MATCH = record(
    start=np.int32,  # The input states between which the edge's rule applies.
    stop=np.int32,
    words=np.int32,  # How many input words the rule itself reads.
    first_read=np.int32,  # Where the arcs of those words start in `Forest.read_arcs`.
    arc=np.int32,  # The arc that its wildcard reads, or NONE.
    score=np.float64,  # The sum over the arcs that it reads.
)

GROUP = record(first_node=np.int32, first_edge=np.int32, cyclic=np.bool_)

STEP = record(rule=np.int32, rank=np.int32, match=np.int32)
"""One rule application. A derivation is its steps in preorder, starting with the goal's."""


@dataclass(frozen=True, eq=False)
class RuleList:
    """Rules in an order in which every bundle is a run, best first."""

    rules: Array
    scores: Array
    cache: dict[Hashable, Any] = field(default_factory=dict, repr=False)


class Graph(NamedTuple):
    """The nodes and edges of a forest. Every node has a derivation, and the last node is the goal.

    `groups` cuts the nodes, and the edges into them, into runs; its last entry marks the end. The
    tails of a group's edges lie in earlier groups or, if it is cyclic, in the group itself. The
    goal reaches every cyclic group.
    """

    edges: Array
    tails: Array
    groups: Array


NO_GRAPH = Graph(np.zeros(0, EDGE), np.zeros(0, np.int32), np.zeros(1, GROUP))


class AppliedFeatures(Protocol):
    """Features that an output product has applied to a forest."""

    def values(self, steps: Array, matches: Array) -> tuple[list[str], Array]:
        """Return the features' names, and a row of values for each derivation among the steps."""


@dataclass(frozen=True, eq=False)
class MatchValues:
    """Features that an input has left on the matches of a forest, with a row of `table` for each."""

    names: list[str]
    table: Array

    def take(self, matches: Array) -> MatchValues:
        """Return the values of these matches, in that order."""
        return MatchValues(self.names, self.table[matches])

    def values(self, steps: Array, matches: Array) -> tuple[list[str], Array]:
        """As `AppliedFeatures.values`."""
        return self.names, np.add.reduceat(self.table[steps["match"]], np.flatnonzero(steps["rule"] == GOAL_RULE))


@dataclass(frozen=True, eq=False, repr=False)
class Forest(Displayed):
    """The derivations of a grammar for one input. Products make forests; search reads them.

    An empty forest is false.
    """

    grammar: Grammar
    input: StringAutomaton
    source: str
    """The interpretation in which the input was parsed."""
    rule_list: RuleList
    graph: Graph
    matches: Array
    read_arcs: Array
    scorers: tuple[AppliedFeatures, ...] = ()
    unmatched: tuple[str, ...] | None = None
    """If a further input left nothing, its words that no rule of the forest had."""

    @property
    def node_count(self) -> int:
        """The number of nodes, the goal included."""
        return int(self.graph.groups["first_node"][-1])

    @property
    def edge_count(self) -> int:
        """The number of edges. Each stands for one rule or for a bundle of them."""
        return len(self.graph.edges)

    @property
    def is_cyclic(self) -> bool:
        """Whether there are infinitely many derivations."""
        return bool(self.graph.groups["cyclic"].any())

    def unknown_words(self) -> list[str]:
        """Return the input words that no rule mentions."""
        if self.unmatched is not None:
            return list(self.unmatched)
        known = self.grammar.interpretation(self.source).words.ids
        return [word for word in dict.fromkeys(self.input.words) if word not in known]

    def __bool__(self) -> bool:
        return self.edge_count > 0

    def __repr__(self) -> str:
        return f"<Forest of {self.node_count:,} nodes and {self.edge_count:,} edges>"
