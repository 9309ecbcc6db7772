"""The product of a forest with the evaluation of a partial algebra: a term without a value is no derivation."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Sequence
from operator import length_hint
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.algebra import PartialAlgebra, RuleImage, SortedAlgebra
from vanda_py.core.forest import GOAL_RULE, Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import strictly
from vanda_py.core.unbundling import single_edges, with_single_edges
from vanda_py.core.vocabulary import ANY_WORD, Vocabulary
from vanda_py.errors import GrammarError, LimitError
from vanda_py.runtime.arrays import NONE, Ragged, copy_records

_Evaluate = Callable[[int, str, list[Any]], Hashable]
"""Takes a rule, the word that its wildcard read, and its children's values."""

_EVALUATION = 8
"""About the work of evaluating an image, in units of looking a known result up or handling one part of a value."""


class _Edge(NamedTuple):
    head: int
    tails: list[int]
    rule: int
    word: str


def with_values(forest: Forest, parsed: str | None = None) -> Forest:
    """Return the derivations that have a value in every interpretation. That of `parsed` is known to be there."""
    grammar = forest.grammar
    for on, interpretation in grammar.interpretations.items():
        if isinstance(interpretation.algebra, PartialAlgebra) and on != parsed and forest:
            evaluate = grammar.derived(("evaluation", on), lambda: _definedness(grammar, on))  # noqa: B023
            forest = _Valued(forest, on, evaluate).keep(lambda _: True) if evaluate else forest
    return forest


def value_filter(forest: Forest, on: str) -> Callable[[Any], Forest]:
    """Evaluate a forest in a partial algebra, and return a function that gives the derivations of an input."""
    interpretation = forest.grammar.interpretation(on)
    algebra = interpretation.algebra
    assert isinstance(algebra, PartialAlgebra)
    valued = _Valued(forest, on, lambda rule, word, children: interpretation.evaluate(rule, children, word))

    def derivations_of(input: Any) -> Forest:
        wanted = algebra.read(input) if isinstance(input, str) else input
        return valued.keep(lambda value: algebra.accepts(wanted, value))

    return derivations_of


def _definedness(grammar: Grammar, on: str) -> _Evaluate | None:
    """Return the cheapest evaluation that tells which derivations have a value, or None if there is none to make."""
    interpretation = grammar.interpretation(on)
    algebra, heads, children = interpretation.algebra, grammar.heads.tolist(), grammar.children.rows()
    assert isinstance(algebra, PartialAlgebra)
    try:
        algebra.require_support(on)
    except GrammarError:
        return None
    if isinstance(algebra, SortedAlgebra):
        return _sorts(grammar, on, strictly(algebra.evaluate_sort))
    rules = (RuleImage(heads[r], children[r], interpretation.image(r, len(children[r]))) for r in range(len(grammar)))
    restrict = algebra.restriction(rules)

    def evaluate(rule: int, word: str, children: list[Any]) -> Hashable:
        value = interpretation.evaluate(rule, children, word)
        return None if value is None else restrict(heads[rule], value)

    return evaluate


def _sorts(grammar: Grammar, on: str, apply: Callable[[str, list[Any]], Hashable]) -> _Evaluate | None:
    """Most grammars give every derivation a sort, which is checked once for all inputs."""
    interpretation = grammar.interpretation(on)
    images, known = list(map(tuple, interpretation.images.rows())), dict[Hashable, Hashable]()

    def evaluate(rule: int, word: str, children: list[Any]) -> Hashable:
        key = (images[rule], *children)
        if key not in known:
            known[key] = interpretation.fold(rule, apply, children, word)
        return known[key]

    rules = zip(grammar.heads.tolist(), grammar.children.rows(), range(len(grammar)), itertools.repeat(ANY_WORD))
    try:
        split = _Split(list(itertools.starmap(_Edge, rules)), len(grammar.states), evaluate, on)
    except LimitError:
        return evaluate
    return evaluate if None in split.values.ids else None


class _Split:
    """Splits each node of a hypergraph by the values of its derivations, of which None is one."""

    def __init__(self, edges: Sequence[_Edge], node_count: int, evaluate: _Evaluate, on: str) -> None:
        self._work = -(_EVALUATION + 1) * len(edges)
        self.values: Vocabulary[Hashable] = Vocabulary()
        self.nodes: Vocabulary[tuple[int, int]] = Vocabulary()
        """Each is an old node and the number of a value."""
        self.origins, self.heads, self.tails = list[int](), list[int](), list[tuple[int, ...]]()
        self._edges, self._evaluate, self._on, self._known = edges, evaluate, on, dict[Hashable, int]()
        uses: list[list[tuple[int, int]]] = [[] for _ in range(node_count)]
        for number, edge in enumerate(edges):
            if not edge.tails:
                self._add(number, ())
            for place, tail in enumerate(edge.tails):
                uses[tail].append((number, place))
        self._complete(uses)

    def _complete(self, uses: list[list[tuple[int, int]]]) -> None:
        """Combine each new node with the earlier ones. It fills no place before the one that it is tried in."""
        earlier: list[list[int]] = [[] for _ in uses]
        for new, (old, _) in enumerate(self.nodes.names):
            for number, place in uses[old]:
                tails = self._edges[number].tails
                before = [earlier[tail] for tail in tails[:place]]
                after = [[*earlier[tail], new] if tail == old else earlier[tail] for tail in tails[place + 1 :]]
                for chosen in itertools.product(*before, [new], *after):
                    self._add(number, chosen)
            earlier[old].append(new)

    def _add(self, number: int, tails: tuple[int, ...]) -> None:
        self._work += 1
        if self._work > _EVALUATION * limits.EVALUATED_EDGES:
            raise LimitError(f"the derivations have too many values in [{self._on}] to try them all")
        head, _, rule, word = self._edges[number]
        values = [self.nodes.names[tail][1] for tail in tails]
        key = (rule, word, *values)
        if key not in self._known:
            value = self._evaluate(rule, word, [self.values.names[each] for each in values])
            self._known[key] = self.values.add(value)
            self._work += _EVALUATION + length_hint(value)
        self.origins.append(number)
        self.heads.append(self.nodes.add((head, self._known[key])))
        self.tails.append(tails)


class _Valued:
    """A forest whose nodes are split by their values, ready to keep the derivations with some of them."""

    def __init__(self, forest: Forest, on: str, evaluate: _Evaluate) -> None:
        edges, tails = single_edges(forest)
        rules, words = forest.rule_list.rules[edges["first_rule"]].tolist(), forest.input.words
        read = [ANY_WORD if arc == NONE else words[arc] for arc in forest.matches["arc"][edges["match"]].tolist()]

        def evaluate_any(rule: int, word: str, children: list[Any]) -> Any:
            return children[0] if rule == GOAL_RULE else evaluate(rule, word, children)

        listed = list(map(_Edge, edges["head"].tolist(), tails.rows(), rules, read))
        split, goal = _Split(listed, forest.node_count, evaluate_any, on), forest.node_count - 1
        self._forest, self._node_count = forest, len(split.nodes)
        self._goals = {new: split.values.names[v] for new, (old, v) in enumerate(split.nodes.names) if old == goal}
        self._edges, self._tails = edges.take(np.array(split.origins, int)), Ragged.from_rows(split.tails)
        self._edges["head"], self._edges["first_tail"] = split.heads, self._tails.offsets[:-1]

    def keep(self, accepts: Callable[[Any], bool]) -> Forest:
        """Return the derivations that have a value, and one that is accepted."""
        accepted = [node for node, value in self._goals.items() if value is not None and accepts(value)]
        if len(accepted) == len(self._goals):
            return self._forest
        goal = self._node_count
        heads, edges = np.arange(goal), copy_records(self._edges)
        heads[accepted] = goal
        edges["head"] = heads[edges["head"]]
        return with_single_edges(self._forest, edges, self._tails.values, goal + 1, goal)
