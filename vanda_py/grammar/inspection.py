"""Facts about a grammar that its author should know."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vanda_py.core.components import productive_edges
from vanda_py.core.grammar import Grammar
from vanda_py.grammar.binarize import binarize
from vanda_py.runtime.arrays import NONE, Array
from vanda_py.search.pruning import useful_rules


@dataclass(frozen=True)
class Inspection:
    """Rules are given by their numbers in the grammar."""

    rules: int
    states: int
    finals: list[str]
    algebras: dict[str, str]
    words: dict[str, int]
    features: list[str]
    ranks: dict[int, int]
    """How many rules have each number of children."""
    recursive: bool
    """Whether there are infinitely many derivations."""
    unproductive: list[int]
    """The rules with a child that has no derivation."""
    unreachable: list[int]
    """The other rules that no derivation of a final state uses."""
    unbinarizable: list[int]
    deleting: dict[str, list[int]]
    copying: dict[str, list[int]]
    cycles: dict[str, list[list[int]]]
    """For each interpretation, rules that lead from a state back to it without a word: one cycle for each tangle."""


def inspect(grammar: Grammar) -> Inspection:
    """Return the sizes of a grammar, and the rules that are useless, cyclic or cannot be binarized."""
    grammar = grammar.original
    useful, ranks = useful_rules(grammar), grammar.children.lengths
    productive = productive_edges(grammar.heads, grammar.children, len(grammar.states))
    binary, sides = binarize(grammar), grammar.interpretations
    wide = np.flatnonzero(binary.children.lengths > 2)
    return Inspection(
        rules=len(grammar),
        states=len(grammar.states),
        finals=[grammar.states.names[state] for state in grammar.finals],
        algebras={name: each.algebra.name for name, each in sides.items()},
        words={name: len(each.words) - 1 for name, each in sides.items()},
        features=grammar.feature_names.names,
        ranks={rank: count for rank, count in enumerate(np.bincount(ranks).tolist()) if count},
        recursive=bool(_cycles(grammar, useful[grammar.children.owners])),
        unproductive=np.flatnonzero(~productive).tolist(),
        unreachable=np.flatnonzero(productive & ~useful).tolist(),
        unbinarizable=(binary.binarization.origins[wide] if binary.binarization else wide).tolist(),
        deleting={name: grammar.nonlinear(name)[0].tolist() for name in sides},
        copying={name: grammar.nonlinear(name)[1].tolist() for name in sides},
        cycles={name: _cycles(grammar, _wordless_steps(grammar, name, useful)) for name in sides},
    )


def _wordless_steps(grammar: Grammar, on: str, useful: Array) -> Array:
    """Say of each child of each rule whether everything beside it can be empty."""
    interpretation, children = grammar.interpretation(on), grammar.children
    algebra, images = interpretation.algebra, interpretation.images
    shows = [
        (algebra.has_outlines and not algebra.is_sequence(label)) if arity else bool(algebra.words(label))
        for label, arity in interpretation.symbols.names
    ]
    wordless = useful & (images.where((images.values >= 0) & np.array(shows)[images.values.clip(0)]).lengths == 0)
    rules = np.flatnonzero(wordless)
    nullable = np.zeros(len(grammar.states), bool)
    nullable[grammar.heads[rules[productive_edges(grammar.heads[rules], children.take(rules), len(nullable))]]] = True
    solid = ~nullable[children.values]
    steps: Array = wordless[children.owners] & (children.where(solid).lengths[children.owners] == solid)
    return steps


def _cycles(grammar: Grammar, steps: Array) -> list[list[int]]:
    """Return a cycle of rules for each component of the graph of the marked steps from a head to a child."""
    import networkx as nx

    rules, children = grammar.children.owners[steps], grammar.children.values[steps]
    firsts = np.unique(grammar.heads[rules].astype(np.int64) << 32 | children, return_index=True)[1]
    graph: nx.DiGraph[int] = nx.DiGraph()
    arrows = np.column_stack([grammar.heads[rules], children, rules])[firsts]
    graph.add_weighted_edges_from(arrows.tolist(), weight="rule")
    parts = (graph.subgraph(part) for part in nx.strongly_connected_components(graph))
    cycles = (nx.find_cycle(part, min(part, default=NONE)) for part in parts if part.number_of_edges())
    return sorted([graph.edges[arrow[:2]]["rule"] for arrow in cycle] for cycle in cycles)
